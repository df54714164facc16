package files

import "testing"

func TestMove(t *testing.T) {
	f := start(t, tree{"a": "A", "b": "B", "dir/c": "C", "link": "-> b"})
	for in, message := range map[moveInput]string{
		{"a", "b", false}:           "set overwrite",
		{"a", "dir", true}:          "end the path in /",
		{"dir", "a", true}:          "cannot replace it",
		{"dir", "dir/in/it", false}: "into itself",
		{"a", "./a", true}:          "same path",
		{"link", "b", true}:         "would be lost",
		{"missing", "x/y", false}:   "cannot move missing",
	} {
		f.fails("fs_move", in, message)
	}
	f.holds(tree{"a": "A", "b": "B", "dir/c": "C", "link": "-> b"})

	f.ok("fs_move", moveInput{"a", "b", true})
	f.ok("fs_move", moveInput{From: "b", To: "B"})
	f.ok("fs_move", moveInput{From: "link", To: "dir/"})
	equal(t, "Moved dir to new/place.", f.ok("fs_move", moveInput{From: "dir", To: "new/place"}).Text)
	f.holds(tree{"B": "A", "new/place/c": "C", "new/place/link": "-> b"})
}

func TestDeleteFollowsNoLink(t *testing.T) {
	f := start(t, tree{"a": "A\n", "empty/": "", "dir/sub/b": "", "dir/link": "-> ../kept", "link": "-> kept", "kept/c": "C"})
	contains(t, f.ok("fs_delete", deleteInput{Path: "a"}).Diff, "+++ /dev/null", "-A\n")
	f.fails("fs_delete", deleteInput{Path: "a"}, "cannot delete a")
	f.ok("fs_delete", deleteInput{Path: "empty"})
	f.fails("fs_delete", deleteInput{Path: "dir"}, "set recursive")
	equal(t, "Deleted the folder dir and the 3 entries in it.", f.ok("fs_delete", deleteInput{"dir", true}).Text)
	equal(t, "Deleted the link link.", f.ok("fs_delete", deleteInput{"link/", true}).Text)
	f.holds(tree{"kept/c": "C"})
}
