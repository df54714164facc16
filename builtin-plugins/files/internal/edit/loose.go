package edit

import (
	"fmt"
	"strings"

	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
)

const blanks = " \t"

// planLoosely matches whole lines, whatever blanks are at their ends.
func (e Edit) planLoosely(content string) (Plan, error) {
	if strings.TrimSpace(e.Old) == "" {
		return Plan{}, e.notFound(content)
	}
	bare := squeeze(content)
	starts := occurrences(bare, squeeze(e.Old))
	if len(starts) == 0 {
		return Plan{}, e.notFound(content)
	}
	if len(starts) > 1 {
		return Plan{}, fmt.Errorf("old_string is not in the file as given, and with other indentation it occurs %s; copy the exact text, with enough lines to be unique",
			describe(bare, starts))
	}

	old, whole := strings.CutSuffix(e.Old, "\n")
	oldLines := strings.Split(old, "\n")
	start := skipLines(content, LineAt(bare, starts[0])-1)
	end := start + skipLines(content[start:], len(oldLines))
	found, terminated := strings.CutSuffix(content[start:end], "\n")
	replacement := e.New
	if !whole || !terminated {
		end = start + len(found)
	}
	if whole && !terminated {
		replacement = strings.TrimSuffix(replacement, "\n")
	}
	replacement, ok := reindent(content, oldLines, strings.Split(found, "\n"), replacement)
	if !ok {
		return Plan{}, e.notFound(content)
	}
	return Plan{Changes: []text.Change{{Start: start, End: end, New: replacement}}, Reindented: true}, nil
}

// squeeze trims every line and puts a "\n" on both sides of each, so that one
// squeezed text occurs in another only as whole lines.
func squeeze(s string) string {
	var b strings.Builder
	b.Grow(len(s) + 2)
	b.WriteByte('\n')
	for line := range strings.Lines(s) {
		b.WriteString(strings.Trim(line, blanks+"\n"))
		b.WriteByte('\n')
	}
	return b.String()
}
