package files

import (
	"os"
	"strings"
	"testing"
)

func TestWriteMakesFoldersAndKeepsContentAsGiven(t *testing.T) {
	f := start(t, tree{"file": "x", "dir/": ""})
	long := strings.Repeat("n", 255)
	got := f.ok("fs_write", writeInput{"a/b/" + long, "one\r\ntwo"})
	contains(t, got.Text, "Created a/b/n", "(2 lines)")
	contains(t, got.Diff, "--- /dev/null", "+one\n+two")

	f.fails("fs_write", writeInput{"c/d/" + long + "n", ""}, "too long")
	f.fails("fs_write", writeInput{"file/below", ""}, "needs a folder")
	f.fails("fs_write", writeInput{"dir", ""}, "it is a folder")
	f.fails("fs_write", writeInput{"new/", ""}, "names a folder")
	f.fails("fs_write", writeInput{"", ""}, "path is empty")
	f.holds(tree{"file": "x", "dir/": "", "a/b/" + long: "one\r\ntwo"})
}

func TestOverwritingKeepsTheBytesOfUnchangedLines(t *testing.T) {
	f := start(t, tree{"mixed": "a\r\nb\nc\r\n", "unix": "a\n", "legacy": "caf\xe9", "binary": "\x00\x01"})
	contains(t, f.ok("fs_write", writeInput{"mixed", "a\nb\nC\n"}).Text, "keeps its line ends")
	f.ok("fs_write", writeInput{"unix", "a\r\nb\n"})
	f.ok("fs_write", writeInput{"binary", "text"})
	f.fails("fs_write", writeInput{"legacy", "日本"}, "convert the file to UTF-8")
	f.holds(tree{"mixed": "a\r\nb\nC\r\n", "unix": "a\r\nb\n", "legacy": "caf\xe9", "binary": "text"})
}

func TestADiffIsBounded(t *testing.T) {
	f := start(t, nil)
	for _, lines := range []int{100_000, 3_000_000} {
		got := f.ok("fs_write", writeInput{"a", strings.Repeat("x\n", lines)})
		if contains(t, got.Diff, "\n\\ "); len(got.Diff) > maxDiff+100 {
			t.Errorf("the diff of %d lines has %d bytes", lines, len(got.Diff))
		}
	}
}

func TestOverwritingAChangeThatWasNotSeenIsRefused(t *testing.T) {
	reading := start(t, tree{"a": "x=1\ny=2\n", "unread": "old"})
	f := reading.sibling()
	f.ok("fs_write", writeInput{"unread", "new"})

	reading.ok("fs_read", readInput{Path: "a", Limit: 1})
	f.put(tree{"a": "x=1\ny=3\n"})
	f.fails("fs_write", writeInput{"a", "mine"}, "changed since you read it")

	contains(t, f.ok("fs_edit", oneEdit("a", "x=1", "x=5")).Text, "Something else has also changed")
	f.fails("fs_write", writeInput{"a", "mine"}, "changed since you read it")
	f.ok("fs_move", moveInput{From: "a", To: "dir/a"})
	f.ok("fs_move", moveInput{From: "dir", To: "moved"})
	f.fails("fs_write", writeInput{"moved/a", "mine"}, "changed since you read it")
	f.holds(tree{"moved/a": "x=5\ny=3\n", "unread": "new"})

	reading.ok("fs_read", readInput{Path: "moved/a"})
	f.ok("fs_write", writeInput{"moved/a", "one"})
	f.ok("fs_edit", oneEdit("moved/a", "one", "two"))
	f.put(tree{"moved/a": "two"}) // saved again, unchanged
	f.ok("fs_write", writeInput{"moved/a", "three"})

	f.ok("fs_delete", deleteInput{"moved", true})
	f.put(tree{"moved/a": "another file"})
	f.ok("fs_write", writeInput{"moved/a", "four"})
	f.holds(tree{"moved/a": "four", "unread": "new"})
}

func TestAHugeFileIsReadInPartAndGuardedToo(t *testing.T) {
	f := start(t, tree{"log": strings.Repeat("line\n", 5000)})
	must(t, os.Truncate(f.path("log"), 64<<30)) // sparse
	equal(t, "1\tline\n[Lines 1-1. Continue with offset=2.]", f.ok("fs_read", readInput{Path: "log", Limit: 1}).Text)
	f.fails("fs_edit", oneEdit("log", "a", "b"), "larger than 32.0 MiB")

	must(t, os.Truncate(f.path("log"), 65<<30))
	f.fails("fs_write", writeInput{"log", "new"}, "changed since you read it")
	f.ok("fs_read", readInput{Path: "log"})
	f.ok("fs_write", writeInput{"log", "new"})
	f.holds(tree{"log": "new"})
}
