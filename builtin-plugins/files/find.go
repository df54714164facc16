package files

import (
	"context"
	"strings"

	"github.com/causyne/causyne/sdk"
)

func findInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name:        "fs_find",
		Shapes:      []sdk.Shape{sdk.ShapeDebug, sdk.ShapeIntegrate, sdk.ShapeMaintain},
		Description: "Find files and folders by name, with a glob. Leaves out what git ignores.",
		Roles:       map[string]sdk.ArgumentRole{"path": sdk.PathArgument},
	}
}

type findInput struct {
	Pattern string `json:"pattern" jsonschema:"a name at any depth, such as *_test.go, or a path, such as src/**/*.{ts,tsx}"`
	Path    string `json:"path,omitempty" jsonschema:"folder to look in; default: the workspace"`
	Ignored bool   `json:"ignored,omitempty" jsonschema:"include what git ignores"`
}

func find(ctx context.Context, w workspace, in findInput) (sdk.Result, error) {
	root, err := w.readable(in.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	pattern, onlyFolders := strings.CutSuffix(in.Pattern, "/")
	wanted, err := w.parseGlob(pattern, root)
	if err != nil {
		return sdk.Result{}, err
	}
	out := listing{maxLines: maxEntries}
	tree := walker{workspace: w, withIgnored: in.Ignored}
	err = tree.walk(ctx, root, func(e entry) error {
		if onlyFolders && !e.IsDir() || !wanted.matches(e.path) {
			return nil
		}
		return out.add(w.showEntry(e))
	})
	switch {
	case err != nil:
		return sdk.Result{}, err
	case out.full:
		out.notef("Only the first %d are shown. Narrow the pattern or the path.", out.lines)
	case out.lines == 0 && tree.ignored > 0:
		out.notef("Nothing found. Set ignored to include what git ignores.")
	case out.lines == 0:
		out.notef("Nothing found.")
	}
	out.noteUnreadable(tree.unreadable)
	return out.result(), nil
}
