package ignore

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRandomPatternsAgreeWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	root := t.TempDir()
	git := func(stdin string, arguments ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", arguments...)
		cmd.Dir, cmd.Stdin, cmd.Env = root, strings.NewReader(stdin), []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("", "init", "-q")

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(most int, separator string, parts ...string) string {
		picked := make([]string, 1+random.IntN(most))
		for i := range picked {
			picked[i] = parts[random.IntN(len(parts))]
		}
		return strings.Join(picked, separator)
	}
	var paths, ignored []string
	for i := range 400 {
		glob := pick(5, "", "a", "b", "*", "?", "/", "/**/", "**/", "/**", "[a-b]", "[!a]", "[]a]", "[a-]", "[[:alpha:]]", "[", "]", "-", `\`, " ")
		// Git before 2.52 takes "a**/" for "a" and then "**/", against its manual.
		if at := strings.Index(glob, "**"); at > 0 && glob[at-1] != '/' {
			continue
		}
		dir := fmt.Sprint("d", i)
		if err := os.Mkdir(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, dir, ".gitignore"), []byte(glob), 0o644); err != nil {
			t.Fatal(err)
		}
		for range 20 {
			path := pick(3, "/", "a", "b", "ab", "ba", "aab", "]", "-", "a ", "[")
			paths = append(paths, dir+"/"+path)
			if ignores(glob, path) {
				ignored = append(ignored, dir+"/"+path)
			}
		}
	}
	byGit := strings.Split(git(strings.Join(paths, "\x00"), "check-ignore", "-z", "--stdin"), "\x00")
	for _, path := range paths {
		if want := slices.Contains(byGit, path); slices.Contains(ignored, path) != want {
			glob, _ := os.ReadFile(filepath.Join(root, strings.Split(path, "/")[0], ".gitignore"))
			t.Errorf("%q on %q: git says %t", glob, path, want)
		}
	}
}

// ignores reports whether an ignore file excludes a file, or a folder above it.
func ignores(content, path string) bool {
	rules := Rules{files: []file{{patterns: parsePatterns(content, false)}}}
	names := strings.Split(path, "/")
	for i, name := range names {
		if rules.Ignores(name, i < len(names)-1) {
			return true
		}
		rules = rules.descend(name)
	}
	return false
}

func TestManyStarsTakeNoTime(t *testing.T) {
	if ignores(strings.Repeat("**/*a*a*a*a/", 30)+"b", strings.Repeat("aaaaaaaaaaaaaaaaaaaa/", 80)+"c") {
		t.Error("it matched")
	}
}

func FuzzALaterPatternDecides(f *testing.F) {
	f.Add("*.o\n![[:alpha:]\\]-z]/**/\\", "a.o")
	f.Fuzz(func(t *testing.T, content, name string) {
		if name == "" || strings.Contains(name, "/") {
			t.Skip()
		}
		var escaped []byte
		for _, b := range []byte(name) {
			escaped = append(escaped, '\\', b)
		}
		if !strings.ContainsAny(name, "\r\n") && ignores(content+"\n!"+string(escaped), name) {
			t.Errorf("%q is ignored though negated", name)
		}
		if before := ignores(content, name); before != ignores(content+"\n# a comment", name) {
			t.Errorf("a comment changed the answer from %t", before)
		}
	})
}

func FuzzConfigReadsBackAQuotedValue(f *testing.F) {
	f.Add("[a \"b\"]\nc = d\\\ne # f", "C:\\my #1 \"x\"\n")
	f.Fuzz(func(t *testing.T, noise, value string) {
		if strings.Contains(value, "\uFEFF") {
			t.Skip()
		}
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
		settings := parseConfig(noise + "\n\n[Core]\n\tKey = \"" + quoted + "\" ; comment\n")
		if got := settings[len(settings)-1]; got != (setting{"core.key", value}) {
			t.Errorf("got %q", got)
		}
	})
}
