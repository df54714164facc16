package files

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAnEditChangesOnlyWhatItMeans(t *testing.T) {
	tests := []struct{ name, file, old, replacing, want string }{
		{"CRLF", "foo\r\nbar\r\n", "foo\nbar", "foo\nnew\nbar", "foo\r\nnew\r\nbar\r\n"},
		{"CRLF from the model", "foo\nbar\n", "foo\r\nbar", "a\r\nb", "a\nb\n"},
		{"mixed ends", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nB\nc\nD", "a\r\nB\nc\r\nD\n"},
		{"mixed ends, all lines changed", "a\r\nb\nc\r\n", "a\nb\nc\n", "x\ny\nz\n", "x\r\ny\nz\r\n"},
		{"mixed ends, new line", "a\nb\r\nc\r\n", "b\n", "b\nnew\n", "a\nb\r\nnew\r\nc\r\n"},
		{"a carriage return within a line", "a\rb\nc\n", "c", "d", "a\rb\nd\n"},
		{"mark", "\xEF\xBB\xBFhello", "hello", "bye", "\xEF\xBB\xBFbye"},
		{"mark from the model", "\xEF\xBB\xBFhello", "\uFEFFhello", "\uFEFFbye", "\xEF\xBB\xBFbye"},
		{"legacy byte far away", "x = 1\nAcme\x99\n", "x = 1", "x = 2", "x = 2\nAcme\x99\n"},
		{"Shift JIS", "// \x93\xfa\x96\x7b\x8c\xea\x81\x42\nx = 1\n", "x = 1", "x = 2", "// \x93\xfa\x96\x7b\x8c\xea\x81\x42\nx = 2\n"},
		{"stray byte in UTF-8", "é ü a\x99b", "a™b", "→™b", "é ü →\x99b"},
		{"lone surrogate", "\xFF\xFEa\x00\x00\xD8b\x00c", "b", "😀", "\xFF\xFEa\x00\x00\xD8\x3D\xD8\x00\xDEc"},
		{"empty file", "", "", "first\n", "first\n"},
		{"dollars and backslashes", "a", "a", `$1 \1 $&`, `$1 \1 $&`},
		{"exact before tolerant", "\tx\n  x\n", "  x", "  y", "\tx\n  y\n"},
		{
			"spaces for tabs", "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n",
			"    if a {\n        b()\n    }", "    if a {\n        for {\n            b()\n        }\n    }",
			"func f() {\n\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n}\n",
		},
		{"two spaces for a tab", "{\n\tb()\n}\n", "  b()\n", "  if a {\n    b()\n  }\n", "{\n\tif a {\n\t\tb()\n\t}\n}\n"},
		{"tabs for two spaces", "a:\n  b: 1\n", "\tb: 1", "\tb:\n\t\tc: 1", "a:\n  b:\n    c: 1\n"},
		{"dedented", "class A:\n    def f():\n        x\n", "def f():\n    x", "def f():\n    if y:\n        x", "class A:\n    def f():\n        if y:\n            x\n"},
		{"first line unindented", "{\n\tif a {\n\t\tb()\n\t}\n}\n", "if a {\n        b()\n    }", "if z {\n        b()\n    }\n    c()", "{\n\tif z {\n\t\tb()\n\t}\n\tc()\n}\n"},
		{"trailing blanks stay", "\ta  \r\n\tb\r\n", "  a\n  b\n", "  a\n  c\n", "\ta  \r\n\tc\r\n"},
		{"no last line end", "a\n\tb", "  b\n", "  c\n", "a\n\tc"},
		{"deleting lines", "a\n\tb\n\tc\nd\n", "  b\n  c\n", "", "a\nd\n"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := start(t, tree{"a": test.file})
			f.ok("fs_edit", oneEdit("a", test.old, test.replacing))
			f.holds(tree{"a": test.want})
		})
	}
}

func TestARefusedEditSaysWhyAndChangesNothing(t *testing.T) {
	tests := []struct{ name, file, old, replacing, message string }{
		{"twice", "x\ny\nx\n", "x", "z", "2 times, at lines 1, 3"},
		{"overlapping", "aaa", "aa", "b", "2 times"},
		{"very often", strings.Repeat("x\n", 99), "x", "y", "more than 20 times"},
		{"twice with other indentation", "\tx\ny\n\t\tx\n", "  x", "z", "2 times, at lines 1, 3"},
		{"nested differently", "if a:\n\tb\nc\n", "  b\n  c", "  d\n  c", "not in the file"},
		{"near", "a\nfunc total(items []int) {\n\treturn 0\n}\n", "func total(item []int) {\n\treturn 1", "", "2\tfunc total(items []int) {\n3\t\treturn 0"},
		{"far", "alpha\n", "zzzzzz", "y", "Nothing like it"},
		{"line numbers", "alpha\n", "1\talpha", "beta", "Leave out the line numbers"},
		{"made already", "limit = 20\n", "limit = 10", "limit = 20", "made already"},
		{"empty old", "a", "", "b", "old_string is empty"},
		{"no change", "a\r\n", "a\r\n", "a\n", "leave the text as it is"},
		{"not in the encoding", "caf\xe9 x", "x", "日", "has no '日'"},
		{"stray byte rewritten", "é ü a\x99b", "a™b", "c™d", "would change them"},
		{"binary", "\x00\x01\x02x", "x", "y", "binary"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := start(t, tree{"a": test.file})
			f.fails("fs_edit", oneEdit("a", test.old, test.replacing), test.message)
			f.holds(tree{"a": test.file})
		})
	}
}

func TestEditsApplyInOrderOrNotAtAll(t *testing.T) {
	f := start(t, tree{"a": "x\r\ny\nx\r\n"})
	edits := []replacement{{Old: "x", New: "z", All: true}, {Old: "y\nz", New: "y\nw"}}
	f.fails("fs_edit", editInput{"a", append(edits, replacement{Old: "absent", New: "v"})}, "a was not changed", "edit 3 of 3")
	f.holds(tree{"a": "x\r\ny\nx\r\n"})

	got := f.ok("fs_edit", editInput{"a", edits})
	f.holds(tree{"a": "z\r\ny\nw\r\n"})
	equal(t, "Edited a: 3 replacements, from line 1.", got.Text)
	equal(t, "--- a\n+++ a\n@@ -1,3 +1,3 @@\n-x\n+z\n y\n-x\n+w\n", got.Diff)

	growing := replacement{Old: "z", New: strings.Repeat("z", 10_000), All: true}
	f.fails("fs_edit", editInput{"a", []replacement{growing, growing}}, "too much to replace")
	f.fails("fs_edit", editInput{Path: "a"}, "edits is empty")
	f.fails("fs_edit", oneEdit("b", "x", "y"), "fs_write creates files")
}

func TestParallelEditsOfOneFileAllLand(t *testing.T) {
	var before strings.Builder
	for i := range 20 {
		fmt.Fprintf(&before, "todo %d;\n", i)
	}
	f := start(t, tree{"a": before.String()})
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() { f.Call("fs_edit", oneEdit("a", fmt.Sprintf("todo %d;", i), fmt.Sprintf("done %d;", i))) })
	}
	calls.Wait()
	f.holds(tree{"a": strings.ReplaceAll(before.String(), "todo", "done")})
}
