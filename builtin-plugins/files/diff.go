package files

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// maxDiffInput bounds the memory that a diff takes, which is many times its input.
	maxDiffInput = 4 << 20
	maxDiff      = 64 << 10
	// noFile is the label of a side that does not exist.
	noFile = "/dev/null"
)

// diff is a bounded unified diff. A note in it starts with a backslash, as diff's own do.
func diff(oldLabel, newLabel, before, after string) string {
	if len(before)+len(after) > maxDiffInput {
		return "--- " + oldLabel + "\n+++ " + newLabel + "\n\\ Too large to show\n"
	}
	unified := udiff.Unified(oldLabel, newLabel, before, after)
	if len(unified) <= maxDiff {
		return unified
	}
	end := strings.LastIndexByte(unified[:maxDiff], '\n') + 1
	return unified[:end] + "\\ " + count(strings.Count(unified[end:], "\n"), "more line", "more lines") + " not shown\n"
}
