package files

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestSearchChoosesFiles(t *testing.T) {
	f := start(t, tree{
		".git/config": "hit", ".gitignore": "vendor/\n*.log\n", ".hidden": "hit", "app.log": "hit", "bin": "hit\x00\x01",
		"src/a.go": "miss\nhit", "src/ui/b.ts": "hit", "vendor/c.go": "hit", "vendor/d.log": "hit",
	})
	for in, want := range map[searchInput]string{
		{}:                                   ".hidden:1:hit\nsrc/a.go:2:hit\nsrc/ui/b.ts:1:hit\n",
		{Glob: "*.go"}:                       "src/a.go:2:hit\n",
		{Glob: "!*.{go,ts}"}:                 ".hidden:1:hit\n",
		{Glob: "./src/**/*.ts"}:              "src/ui/b.ts:1:hit\n",
		{Path: "src", Glob: "ui/*"}:          "src/ui/b.ts:1:hit\n",
		{Path: "src", Glob: "src/ui/*"}:      "src/ui/b.ts:1:hit\n",
		{Path: "app.log"}:                    "app.log:1:hit\n",
		{Path: "vendor"}:                     "vendor/c.go:1:hit\nvendor/d.log:1:hit\n",
		{Path: "src", Glob: "*.nonexistent"}: "[No matches. No file fits the glob.]\n",
	} {
		in.Pattern = "hit"
		equal(t, want, f.ok("fs_search", in).Text)
	}
	contains(t, f.ok("fs_search", searchInput{Pattern: `miss\nhit`}).Text, "cannot span lines", "git ignores")
	f.fails("fs_search", searchInput{Pattern: "f("}, "missing closing )", "escape")
	f.fails("fs_search", searchInput{Pattern: "x", Glob: "[a"}, "malformed")
	f.fails("fs_search", searchInput{Pattern: "x", Path: "bin"}, "not a text file")
	f.fails("fs_search", searchInput{Pattern: "x", Path: "nowhere"}, "cannot search nowhere")
}

func TestSearchResultsAreOrderedAndBounded(t *testing.T) {
	files := tree{"noisy/a": strings.Repeat("hit\n", 999), "noisy/b": "hit", "wide": strings.Repeat("hit"+strings.Repeat("é", 999)+"\n", 999)}
	var want strings.Builder
	for i := range 900 {
		name := fmt.Sprintf("many/%d/%03d", i/100, i)
		if files[name] = "hit"; i < maxMatches {
			want.WriteString(name + ":1:hit\n")
		}
	}
	f := start(t, files)
	equal(t, want.String()+"[There are more matches. Narrow the pattern, the path or the glob.]\n", f.ok("fs_search", searchInput{Pattern: "hit"}).Text)
	contains(t, f.ok("fs_search", searchInput{Pattern: "hit", Path: "noisy"}).Text, "noisy/a:50:hit\n[That file has more", "noisy/b:1:hit")
	got := f.ok("fs_search", searchInput{Pattern: "hit", Path: "wide"}).Text
	if contains(t, got, "é…\n", "more matches"); len(got) >= 28_000 {
		t.Errorf("the result has %d bytes", len(got))
	}
}

// BenchmarkSearch searches Go's own source through the plugin's process, and with ripgrep
// if that is installed. Each pattern has too few matches for the search to stop early.
func BenchmarkSearch(b *testing.B) {
	goroot, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	must(b, err)
	source, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	must(b, err)
	p := plugintest.Start(b, plugintest.Options{Setup: sdk.Setup{Workspace: source}})
	for _, bench := range []struct{ name, pattern string }{
		{"literal", `ErrShortWrite`},
		{"folded", `(?i)deadline exceeded`},
		{"regex", `func \(\w+ \*\w+\) Close\w+\(`},
		{"alternatives", `ErrNoProgress|ErrBadConn\b.*retry|XXX:`},
		{"no-literal", `\b[A-Z]{3}[a-z]{13}\b`},
	} {
		b.Run(bench.name+"/fs_search", func(b *testing.B) {
			for b.Loop() {
				if got := p.Call("fs_search", searchInput{Pattern: bench.pattern}); got.IsError || strings.Contains(got.Text, "There are more") {
					b.Fatalf("%.200s", got.Text)
				}
			}
		})
		b.Run(bench.name+"/rg", func(b *testing.B) {
			if _, err := exec.LookPath("rg"); err != nil {
				b.Skip(err)
			}
			for b.Loop() {
				_, err := exec.CommandContext(b.Context(), "rg", "--hidden", "-n", bench.pattern, source).Output()
				must(b, err)
			}
		})
	}
}
