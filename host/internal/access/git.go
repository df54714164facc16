package access

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/causyne/causyne/host/internal/scratch"
	"github.com/causyne/causyne/host/internal/textfile"
	"github.com/causyne/causyne/sdk"
)

// repository is a git working tree and its git directories.
type repository struct {
	tree string
	// dir is the tree's own git directory. In a linked worktree it lies in common, and otherwise it is common.
	dir, common string
}

// repository finds the one that holds the workspace. One above the workspace that
// holds the user's home, as for dotfiles, or is open to all, does not count.
func (p *Planner) repository() (repository, bool) {
	for dir := p.Workspace; ; dir = filepath.Dir(dir) {
		if dir != p.Workspace && (sdk.Within(dir, p.UserHome) || dir == filepath.Dir(dir) || isShared(dir)) {
			return repository{}, false
		}
		if exists(filepath.Join(dir, ".git")) {
			return openRepository(dir)
		}
	}
}

func isShared(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&fs.ModeSticky != 0
}

// openRepository follows a tree's .git. That may come from a stranger or a jail,
// and decides what becomes writable, so a git directory elsewhere counts only if
// it points back at the tree.
func openRepository(tree string) (repository, bool) {
	entry := filepath.Join(tree, ".git")
	dir := locate(entry).path
	if target, isPointer := strings.CutPrefix(readLine(entry), "gitdir:"); isPointer {
		dir = follow(tree, strings.TrimSpace(target))
	}
	repo := repository{tree: tree, dir: dir, common: dir}
	switch {
	case !exists(filepath.Join(dir, "HEAD")):
		return repo, false
	case sdk.Within(tree, dir):
		return repo, true
	case filepath.Base(filepath.Dir(dir)) == "worktrees":
		repo.common = filepath.Dir(filepath.Dir(dir))
		return repo, follow(dir, readLine(filepath.Join(dir, "gitdir"))) == entry
	}
	return repo, slices.Contains(submoduleTrees(dir), tree)
}

func readLine(path string) string {
	text, _ := textfile.Read(path) // no file points nowhere
	return strings.TrimSpace(text)
}

// follow resolves a path that is given relative to dir.
func follow(dir, path string) string { return locate(against(dir, path)).path }

func against(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func submoduleTrees(dir string) []string {
	var trees []string
	for _, tree := range readGitConfig(filepath.Join(dir, "config"), "").values["core.worktree"] {
		trees = append(trees, follow(dir, tree))
	}
	return trees
}

// gitTriggers lists what makes git run code later, outside the jail: hooks,
// settings, and the pointers to both, in the repository and its submodules.
func (p *Planner) gitTriggers(repo repository) []scratch.Placeholder {
	return append(p.triggersIn(repo.common, []string{repo.tree}), treePointer(repo.tree)...)
}

// triggersIn covers one git directory, whose working trees are trees.
func (p *Planner) triggersIn(dir string, trees []string) []scratch.Placeholder {
	config := readGitConfig(filepath.Join(dir, "config"), p.UserHome)
	triggers := []scratch.Placeholder{
		{Path: filepath.Join(dir, "hooks"), Dir: true},
		// Git reads both hooks and settings from the folder that this file names.
		{Path: filepath.Join(dir, "commondir"), Content: "./\n"},
	}
	for _, file := range slices.Concat(config.files, p.userGitConfig().files) {
		triggers = append(triggers, scratch.Placeholder{Path: file})
	}
	owners := []string{dir}
	linked, _ := os.ReadDir(filepath.Join(dir, "worktrees")) // most have none
	for _, entry := range linked {
		own := filepath.Join(dir, "worktrees", entry.Name())
		owners = append(owners, own)
		for _, pointer := range []string{filepath.Join(own, "commondir"), filepath.Join(own, "gitdir"), against(own, readLine(filepath.Join(own, "gitdir")))} {
			if info, err := os.Stat(pointer); err == nil && !info.IsDir() {
				triggers = append(triggers, scratch.Placeholder{Path: pointer})
			}
		}
	}
	for _, own := range owners {
		if len(config.values["extensions.worktreeconfig"]) > 0 {
			triggers = append(triggers, scratch.Placeholder{Path: filepath.Join(own, "config.worktree")})
		}
		triggers = append(triggers, p.submoduleTriggers(filepath.Join(own, "modules"))...)
	}
	for _, hooks := range slices.Concat(config.values["core.hookspath"], p.userGitConfig().values["core.hookspath"]) {
		for _, tree := range trees {
			if path := against(tree, expandHome(hooks, p.UserHome)); path != tree {
				triggers = append(triggers, scratch.Placeholder{Path: path, Dir: true})
			}
		}
	}
	return triggers
}

// submoduleTriggers looks for git directories below modules, where a name with slashes makes folders.
func (p *Planner) submoduleTriggers(modules string) []scratch.Placeholder {
	var triggers []scratch.Placeholder
	entries, _ := os.ReadDir(modules) // most have none
	for _, entry := range entries {
		switch dir := filepath.Join(modules, entry.Name()); {
		case !entry.IsDir():
		case !exists(filepath.Join(dir, "config")):
			triggers = append(triggers, p.submoduleTriggers(dir)...)
		default:
			trees := submoduleTrees(dir)
			triggers = append(triggers, p.triggersIn(dir, trees)...)
			for _, tree := range trees {
				triggers = append(triggers, treePointer(tree)...)
			}
		}
	}
	return triggers
}

// treePointer covers a tree's .git when it is a file or a link. A folder is pinned by the triggers in it.
func treePointer(tree string) []scratch.Placeholder {
	entry := filepath.Join(tree, ".git")
	info, err := os.Stat(entry)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		entry = filepath.Join(entry, "config") // protects a link on the way, if .git is one
	}
	return []scratch.Placeholder{{Path: entry}}
}

func (p *Planner) gitConfigDir() string {
	return filepath.Join(cmp.Or(p.Environment.Get("XDG_CONFIG_HOME"), filepath.Join(p.UserHome, ".config")), "git")
}

// userGitConfig is the user's own settings, of the files that exist.
func (p *Planner) userGitConfig() gitConfig {
	config := gitConfig{values: map[string][]string{}}
	for _, file := range []string{p.Environment.Get("GIT_CONFIG_GLOBAL"), filepath.Join(p.UserHome, ".gitconfig"), filepath.Join(p.gitConfigDir(), "config")} {
		if filepath.IsAbs(file) && file != os.DevNull && exists(file) {
			config.read(file, p.UserHome)
		}
	}
	return config
}

// gitSettings lists the user's git settings, and the files that they name.
func (p *Planner) gitSettings() []string {
	config := p.userGitConfig()
	paths := append(config.files, p.gitConfigDir())
	for _, key := range []string{"core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template", "init.templatedir"} {
		for _, value := range config.values[key] {
			if path := expandHome(value, p.UserHome); !sdk.Within(filepath.Clean(path), p.UserHome) && !sdk.Within("/dev", path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
