package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/causyne/causyne/builtin-plugins/files/internal/disk"
	"github.com/causyne/causyne/builtin-plugins/files/internal/edit"
	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
	"github.com/causyne/causyne/sdk"
)

func editInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name: "fs_edit",
		Description: "Replace text in a file. Edits apply in order, all or none. Copy old_string exactly, without line numbers, " +
			"with enough around it to occur only once. Line ends and encoding are kept for you.",
		Roles:    map[string]sdk.ArgumentRole{"path": sdk.PathArgument},
		Resident: true,
		Preview:  "preview_edit",
	}
}

type editInput struct {
	Path  string        `json:"path"`
	Edits []replacement `json:"edits"`
}

type replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all,omitempty" jsonschema:"replace every occurrence"`
}

func editFile(ctx context.Context, w workspace, in editInput) (sdk.Result, error) {
	if len(in.Edits) == 0 {
		return sdk.Result{}, errors.New("edits is empty; give at least one old_string and new_string")
	}
	path, err := w.writable(in.Path, followLast)
	if err != nil {
		return sdk.Result{}, err
	}
	before, err := loadDocument(ctx, path)
	if err != nil {
		return sdk.Result{}, w.failure("edit", path, err)
	}
	name := w.show(path)
	after, summary, err := applyEdits(ctx, before, in.Edits)
	if err != nil {
		return sdk.Result{}, fmt.Errorf("%s was not changed: %w", name, err)
	}
	if err := w.save(path, after.Bytes()); err != nil {
		return sdk.Result{}, w.failure("edit", path, err)
	}

	result := sdk.Result{Text: "Edited " + name + ": " + summary, Diff: diff(name, name, before.Text(), after.Text())}
	if before.Format.Encoding == text.Legacy {
		result.Text += fmt.Sprintf(" Its encoding is %s.", text.Legacy)
	}
	// A fresh stamp would vouch for changes that the model has still not seen.
	if w.changedUnseen(path, stampOf(before.Bytes())) {
		result.Text += " Something else has also changed the file since you read it."
	} else {
		w.remember(path, stampOf(after.Bytes()))
	}
	return result, nil
}

func loadDocument(ctx context.Context, path string) (text.Document, error) {
	raw, err := disk.ReadFile(ctx, path, maxEditable)
	switch {
	case errors.Is(err, disk.ErrTooLarge):
		return text.Document{}, fmt.Errorf("it is larger than %s; use a shell command such as sed", byteSize(maxEditable))
	case errors.Is(err, fs.ErrNotExist):
		return text.Document{}, fmt.Errorf("%w (fs_write creates files)", fs.ErrNotExist)
	case err != nil:
		return text.Document{}, err
	}
	document, err := text.Parse(raw)
	if err != nil {
		return text.Document{}, errors.New("it is binary; change it with the program that made it")
	}
	return document, nil
}

// applyEdits returns the edited document, and sentences about what was done.
func applyEdits(ctx context.Context, original text.Document, edits []replacement) (text.Document, string, error) {
	document, replaced, firstLine, note := original, 0, 0, ""
	for i, e := range edits {
		plan, err := edit.Edit(e).Plan(document.Text())
		if err == nil {
			if line := edit.LineAt(document.Text(), plan.Changes[0].Start); i == 0 || line < firstLine {
				firstLine = line
			}
			document, err = document.Apply(plan.Changes...)
		}
		switch {
		case ctx.Err() != nil:
			return text.Document{}, "", ctx.Err()
		case err != nil && len(edits) == 1:
			return text.Document{}, "", err
		case err != nil && i == 0:
			return text.Document{}, "", fmt.Errorf("edit 1 of %d: %w", len(edits), err)
		case err != nil:
			return text.Document{}, "", fmt.Errorf("edit %d of %d, in the text as the earlier edits leave it: %w", i+1, len(edits), err)
		case plan.Reindented:
			note = " The indentation of old_string differed from the file's; new_string was fitted to the file."
		}
		replaced += len(plan.Changes)
	}
	if document.Text() == original.Text() {
		return text.Document{}, "", errors.New("the edits leave the text as it is; new_string must differ from old_string in more than line ends")
	}
	where := "at"
	if replaced > 1 {
		where = "from"
	}
	return document, fmt.Sprintf("%s, %s line %d.%s", count(replaced, "replacement", "replacements"), where, firstLine, note), nil
}
