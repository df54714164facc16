// Package task reads the user's words cheaply, with no model. Its word lists are English.
package task

import (
	"slices"
	"strings"
	"unicode"

	"github.com/causyne/causyne/sdk"
)

// maxRead is how much of a task counts. What follows is more often a paste than a request.
const maxRead = 1000

// cues are words, or their beginnings if they end in a dash. A strong one counts double.
var cues = []struct {
	shape        sdk.Shape
	strong, weak string
}{
	{sdk.ShapeBuildApp, "scaffold- website webapp landing", "build create make implement app application game page site dashboard frontend ui html react prototype"},
	{sdk.ShapeDebug, "debug- bug- crash- traceback stacktrace regression segfault panic- flaky", "fix- fail- broken error- exception wrong why hang hangs reproduce"},
	{sdk.ShapeIntegrate, "integrat- webhook- oauth", "connect hook wire api sdk stripe third-party client service"},
	{sdk.ShapeMaintain, "refactor- upgrad- deprecat- reorgani- cleanup", "rename move bump clean tidy migrate dependenc- lint- unused update remove"},
	{sdk.ShapeResearch, "research- online internet http https", "search web compare latest news look sources alternatives documentation"},
}

// Shape guesses as the host does. It returns "" unless one shape is clearly ahead.
func Shape(task string) sdk.Shape {
	words := strings.FieldsFunc(strings.ToLower(task[:min(len(task), maxRead)]), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	var shape sdk.Shape
	best := 1
	for _, c := range cues {
		switch score := 2*count(words, c.strong) + count(words, c.weak); {
		case score > best:
			shape, best = c.shape, score
		case score == best:
			shape = ""
		}
	}
	return shape
}

// count says how many of the cues occur.
func count(words []string, cues string) int {
	n := 0
	for cue := range strings.FieldsSeq(cues) {
		stem, open := strings.CutSuffix(cue, "-")
		if slices.ContainsFunc(words, func(word string) bool { return word == stem || open && strings.HasPrefix(word, stem) }) {
			n++
		}
	}
	return n
}
