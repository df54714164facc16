package files

import (
	"context"

	"github.com/causyne/causyne/sdk"
)

// previewInfo describes the hidden tool that shows a user what a call would change, before they approve it.
func previewInfo(of sdk.ToolInfo) sdk.ToolInfo {
	return sdk.ToolInfo{Name: of.Preview, Description: "The diff that " + of.Name + " would make.", Hidden: true}
}

func previewWrite(ctx context.Context, w workspace, in writeInput) (sdk.Result, error) {
	path, err := w.readable(in.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	_, result, err := w.planWrite(ctx, path, in.Content)
	return sdk.Result{Diff: result.Diff}, err
}

func previewEdit(ctx context.Context, w workspace, in editInput) (sdk.Result, error) {
	path, err := w.readable(in.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	before, err := loadDocument(ctx, path)
	if err != nil {
		return sdk.Result{}, err
	}
	after, _, err := applyEdits(ctx, before, in.Edits)
	if err != nil {
		return sdk.Result{}, err
	}
	return sdk.Result{Diff: diff(w.show(path), w.show(path), before.Text(), after.Text())}, nil
}
