package files

import (
	"maps"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func guarded(t *testing.T) *fixture {
	return start(t, tree{
		"a": "open", "conf/.env": "secret", "keys/id": "secret", "repo/hooks/pre": "hook",
		"../out/file": "secret", "../home/notes/n": "noted", "../lone": "lone",
		"to-out": "-> ../out/file", "to-dir": "-> ../out", "dangling": "-> ../out/new", "to-env": "-> conf/.env",
		"to-hook": "-> repo/hooks/pre", "to-notes": "-> ../home/notes", "hidden-link": "-> a", "loop": "-> loop",
	},
		sdk.PathRule{Path: "conf/.env", Access: sdk.Hidden},
		sdk.PathRule{Path: "keys", Access: sdk.Hidden},
		sdk.PathRule{Path: "hidden-link", Access: sdk.Hidden},
		sdk.PathRule{Path: "repo/hooks", Access: sdk.Protected},
		sdk.PathRule{Path: "absent/hooks", Access: sdk.Protected},
		sdk.PathRule{Path: "../home/notes", Access: sdk.Readable},
		sdk.PathRule{Path: "../lone", Access: sdk.Writable},
	)
}

func TestWhatTheRulesForbidIsDeniedByItsRealPath(t *testing.T) {
	f := guarded(t)
	before := f.snapshot("..")
	unreadable := map[string]string{
		"../out/file": "../out/file", "../out/missing": "../out/missing", "~/x": "../home/x", "../ws2/a": "../ws2/a",
		"to-out": "../out/file", "to-dir/file": "../out/file", "to-dir/new/deep": "../out/new/deep", "dangling": "../out/new",
		"to-dir/../x": "../x", "missing/../to-out": "../out/file",
		"conf/.env": "conf/.env", "to-env": "conf/.env", "keys/id": "keys/id", "hidden-link": "hidden-link",
	}
	for name, real := range unreadable {
		want := &sdk.DeniedError{Path: f.path(real)}
		equal(t, want, f.fails("fs_read", readInput{Path: name}).Denied)
		equal(t, want, f.fails("fs_search", searchInput{Pattern: ".", Path: name}).Denied)
		equal(t, want, f.fails("fs_list", listInput{Path: name}).Denied)
		equal(t, want, f.fails("fs_find", findInput{Pattern: "*", Path: name}).Denied)
	}
	unwritable := map[string]string{"to-hook": "repo/hooks/pre", "repo/hooks/new": "repo/hooks/new", "~/notes/n": "../home/notes/n"}
	maps.Copy(unwritable, unreadable)
	for name, real := range unwritable {
		want := &sdk.DeniedError{Path: f.path(real), Write: true}
		equal(t, want, f.fails("fs_write", writeInput{name, "x"}).Denied)
		equal(t, want, f.fails("fs_edit", oneEdit(name, "o", "x")).Denied)
	}
	f.fails("fs_read", readInput{Path: "to-out"}, "to-out is a link")
	f.fails("fs_read", readInput{Path: "loop"}, "loop of links")
	equal(t, before, f.snapshot(".."))
}

func TestGuardedPathsSurviveMovesAndDeletions(t *testing.T) {
	f := guarded(t)
	before := f.snapshot("..")
	for name, real := range map[string]string{"conf": "conf/.env", "repo": "repo/hooks", "keys": "keys", "to-dir/file": "../out/file", "../lone": ".."} {
		want := &sdk.DeniedError{Path: f.path(real), Write: true}
		equal(t, want, f.fails("fs_delete", deleteInput{name, true}).Denied)
		equal(t, want, f.fails("fs_move", moveInput{From: name, To: "elsewhere"}).Denied)
		equal(t, want, f.fails("fs_move", moveInput{"a", name, true}).Denied)
	}
	f.fails("fs_move", moveInput{From: "to-dir", To: "absent"}, "may not change")
	f.fails("fs_write", writeInput{"absent", "x"}, "may not change")
	for _, root := range []string{".", "./", "conf/..", f.path(".")} {
		f.fails("fs_delete", deleteInput{root, true}, "workspace itself")
		f.fails("fs_move", moveInput{From: root, To: "x"}, "workspace itself")
	}
	f.fails("fs_delete", deleteInput{"", true}, "path is empty")
	equal(t, before, f.snapshot(".."))
}

func TestWalksLeaveOutHiddenPathsAndFollowNoLink(t *testing.T) {
	f := guarded(t)
	equal(t, "a:1:open\nrepo/hooks/pre:1:hook\n", f.ok("fs_search", searchInput{Pattern: "."}).Text)
	equal(t, "a\nconf/\ndangling\nloop\nrepo/\nrepo/hooks/\nrepo/hooks/pre\n", f.ok("fs_find", findInput{Pattern: "!to-*", Ignored: true}).Text)
	if got := f.fails("fs_read", readInput{Path: "conf/.ENV.x"}).Text; strings.Contains(got, ".env") {
		t.Errorf("a hidden name was suggested: %s", got)
	}
}

func TestGrantedPathsWork(t *testing.T) {
	f := guarded(t)
	for _, name := range []string{"~/notes/n", "to-notes/n", f.path("../home/notes/n")} {
		equal(t, "1\tnoted", f.ok("fs_read", readInput{Path: name}).Text)
	}
	equal(t, f.path("../home/notes/n")+":1:noted\n", f.ok("fs_search", searchInput{Pattern: "note", Path: "to-notes"}).Text)
	f.ok("fs_edit", oneEdit("../lone", "lone", "alone"))
	equal(t, "alone", f.snapshot("..")["lone"])
}
