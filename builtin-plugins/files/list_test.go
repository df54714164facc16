package files

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestListAndFind(t *testing.T) {
	f := start(t, tree{".gitignore": "out\n", "empty/": "", "link": "-> src", "out/x.go": "", "src/a.go": "12345", "src/deep/b.go": ""})
	equal(t, ".gitignore\t4 B\nempty/\nlink\t-> src\nsrc/\n[Git ignores 1 entry more; set ignored to include them.]\n", f.ok("fs_list", listInput{}).Text)
	equal(t, "src/a.go\t5 B\nsrc/deep/\nsrc/deep/b.go\t0 B\n", f.ok("fs_list", listInput{Path: "link", Depth: 2}).Text)
	equal(t, "src/a.go\t5 B\n", f.ok("fs_list", listInput{Path: "src/a.go"}).Text)
	equal(t, "[The folder is empty.]\n", f.ok("fs_list", listInput{Path: "empty"}).Text)
	contains(t, f.ok("fs_list", listInput{Ignored: true}).Text, "out/\n")

	equal(t, "src/a.go\nsrc/deep/b.go\n", f.ok("fs_find", findInput{Pattern: "*.go"}).Text)
	equal(t, "src/deep/\n", f.ok("fs_find", findInput{Pattern: "src/*/"}).Text)
	equal(t, "out/x.go\n", f.ok("fs_find", findInput{Pattern: "x.*", Ignored: true}).Text)
	contains(t, f.ok("fs_find", findInput{Pattern: "x.*"}).Text, "Nothing found. Set ignored")

	for i := range maxEntries + 1 {
		f.put(tree{fmt.Sprint("empty/", i): ""})
	}
	contains(t, f.ok("fs_list", listInput{Path: "empty"}).Text, "Only the first 1000")
	contains(t, f.ok("fs_find", findInput{Pattern: "*"}).Text, "Only the first 1000")
}

func (f *fixture) git(arguments ...string) string {
	f.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		f.t.Skip(err)
	}
	cmd := exec.CommandContext(f.t.Context(), "git", arguments...)
	cmd.Dir, cmd.Stderr = f.path("."), f.t.Output()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, f.env...) // no GIT_DIR of a hook that runs the tests
	out, err := cmd.Output()
	must(f.t, err)
	return string(out)
}

// agreesWithGit compares the files found in a folder with those that git would add.
func (f *fixture) agreesWithGit(dir string) {
	f.t.Helper()
	var want, got []string
	for name := range strings.FieldsFuncSeq(f.git("-C", dir, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 }) {
		want = append(want, f.path(dir+"/"+name))
	}
	for name := range strings.Lines(f.ok("fs_find", findInput{Pattern: "*", Path: dir}).Text) {
		name = strings.TrimSuffix(name, "\n")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if !strings.HasSuffix(name, "/") {
			got = append(got, f.path(name))
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	equal(f.t, want, got)
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	files := tree{
		".gitignore": "\uFEFF*.log\r\n!keep.log\r\n# comment\r\n\r\n/top\r\nbuild/\r\n!build/kept\r\ndoc/**/*.pdf\r\ngen/*\r\n!gen/kept\r\n" +
			"\\#hash\r\n\\!bang\r\nspaces  \r\nspace\\ \r\n{a,b}\r\n[[:digit:]]x\r\n**/any/where\r\ninside/**\r\n!wanted.tmp\r\n[open\r\ncaf?",
		"sub/.gitignore":             "!*.log\n/local\ndeep/x\n",
		"linked/.gitignore":          "-> ../sub/.gitignore",
		"../home/.config/git/ignore": "*.swp\n",
		"../home/my ignore":          "*.bak\n*.tmp\n",
		"../home/included":           "[CORE]\r\n\tExcludesFile = \"~/my ignore\" ; mine\r\n",
	}
	for _, dir := range []string{"", "sub/", "sub/deep/", "linked/"} {
		for name := range strings.SplitSeq("a.log|A.LOG|keep.log|top|local|x|build/kept|doc/a.pdf|doc/x/y/a.pdf|gen/a|gen/kept|#hash|!bang|# comment|"+
			"spaces|space |{a,b}|a|1x|any/where|inside/a|wanted.tmp|b.tmp|a.swp|a.bak|a.info|[open|cafe|café|file/build", "|") {
			files[dir+name] = ""
		}
	}
	f := start(t, files, sdk.PathRule{Path: "../linked", Access: sdk.Readable})
	f.git("init", "-q")
	f.put(tree{".git/info/exclude": "*.info\n!a.bak\n"})
	f.agreesWithGit(".")
	f.agreesWithGit("sub/deep")

	f.put(tree{"../home/.gitconfig": "[include]\npath = included\n[core] ignoreCase\n"})
	f.agreesWithGit(".")

	f.git("-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-q", "--allow-empty", "-m", "first")
	f.git("worktree", "add", "-q", "../linked")
	f.put(tree{"../linked/a.info": "", "../linked/a.log": ""})
	f.agreesWithGit("../linked")
}

func TestRulesStartAtEachRepositorysRoot(t *testing.T) {
	f := start(t, tree{"../.git/": "", "../.gitignore": "*.o\n", "a.o": "", "nested/.git/": "", "nested/b.o": ""})
	equal(t, "nested/b.o\n", f.ok("fs_find", findInput{Pattern: "*.o"}).Text)
}
