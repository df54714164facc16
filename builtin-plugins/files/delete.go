package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/causyne/causyne/builtin-plugins/files/internal/disk"
	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
	"github.com/causyne/causyne/sdk"
)

func deleteInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name:        "fs_delete",
		Shapes:      []sdk.Shape{sdk.ShapeMaintain},
		Description: "Delete a file, a link (never its target) or a folder.",
		Roles:       map[string]sdk.ArgumentRole{"path": sdk.PathArgument, "recursive": sdk.DestructiveArgument},
	}
}

type deleteInput struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty" jsonschema:"needed for a folder that is not empty"`
}

func deletePath(ctx context.Context, w workspace, in deleteInput) (sdk.Result, error) {
	path, info, err := w.removable("delete", in.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	name := w.show(path)
	result := sdk.Textf("Deleted the %s %s.", disk.Kind(info.Mode()), name)
	if raw, err := disk.ReadFile(ctx, path, maxDiffInput); err == nil {
		if document, err := text.Parse(raw); err == nil {
			result.Diff = diff(name, noFile, document.Text(), "")
		}
	}

	removed := 0
	if in.Recursive {
		removed, err = disk.RemoveTree(ctx, path)
	} else if err = ctx.Err(); err == nil {
		err = os.Remove(path)
	}
	switch {
	case err != nil && removed > 0:
		return sdk.Result{}, fmt.Errorf("deleted only %s of %s: %w", count(removed, "entry", "entries"), name, err)
	case errors.Is(err, syscall.ENOTEMPTY):
		return sdk.Result{}, fmt.Errorf("%s is a folder that is not empty; set recursive to delete all that is in it", name)
	case err != nil:
		return sdk.Result{}, w.failure("delete", path, err)
	case removed > 1:
		result.Text = fmt.Sprintf("Deleted the folder %s and the %s in it.", name, count(removed-1, "entry", "entries"))
	}
	w.relocate(path, "")
	return result, nil
}
