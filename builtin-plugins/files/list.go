package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/causyne/causyne/builtin-plugins/files/internal/disk"
	"github.com/causyne/causyne/sdk"
)

const maxEntries = 1000

func listInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name:        "fs_list",
		Shapes:      []sdk.Shape{sdk.ShapeBuildApp, sdk.ShapeMaintain},
		Description: "List the files and folders in a directory, with sizes and link targets. Leaves out what git ignores.",
		Roles:       map[string]sdk.ArgumentRole{"path": sdk.PathArgument},
	}
}

type listInput struct {
	Path    string `json:"path,omitempty" jsonschema:"default: the workspace"`
	Depth   int    `json:"depth,omitempty" jsonschema:"levels to show; default 1"`
	Ignored bool   `json:"ignored,omitempty" jsonschema:"include what git ignores"`
}

func list(ctx context.Context, w workspace, in listInput) (sdk.Result, error) {
	if in.Depth < 0 {
		return sdk.Result{}, errors.New("depth cannot be negative; 1 lists the folder's own entries")
	}
	root, err := w.readable(in.Path)
	if err != nil {
		return sdk.Result{}, err
	}
	if info, err := os.Lstat(root); err == nil && !info.IsDir() {
		return sdk.Textf("%s\n", w.describe(entry{fs.FileInfoToDirEntry(info), root})), nil
	}
	out := listing{maxLines: maxEntries}
	tree := walker{workspace: w, maxDepth: max(in.Depth, 1), withIgnored: in.Ignored}
	if err := tree.walk(ctx, root, func(e entry) error { return out.add(w.describe(e)) }); err != nil {
		return sdk.Result{}, err
	}
	switch {
	case out.full:
		out.notef("Only the first %d entries are shown. List a subfolder, or use fs_find.", out.lines)
	case tree.ignored > 0:
		out.notef("Git ignores %s more; set ignored to include them.", count(tree.ignored, "entry", "entries"))
	case out.lines == 0:
		out.notef("The folder is empty.")
	}
	out.noteUnreadable(tree.unreadable)
	return out.result(), nil
}

// showEntry marks a folder with a slash, inside any quotes so that the whole is a path.
func (w workspace) showEntry(e entry) string {
	if e.IsDir() {
		return w.show(e.path + string(os.PathSeparator))
	}
	return w.show(e.path)
}

func (w workspace) describe(e entry) string {
	name := w.showEntry(e)
	switch kind := e.Type(); {
	case kind.IsDir():
	case kind&fs.ModeSymlink != 0:
		if target, err := os.Readlink(e.path); err == nil {
			return name + "\t-> " + quote(target)
		}
	case kind.IsRegular():
		if info, err := e.Info(); err == nil {
			return name + "\t" + byteSize(info.Size())
		}
	default:
		return fmt.Sprintf("%s\t%s", name, disk.Kind(kind))
	}
	return name
}
