package files

import (
	"fmt"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// listing is a result of lines, bounded in number and in size.
type listing struct {
	b        strings.Builder
	lines    int
	maxLines int
	full     bool
}

// add appends a line, or returns [errStop] if there is no room for it.
func (l *listing) add(line string) error {
	if l.lines == l.maxLines || l.b.Len()+len(line) > maxResult {
		l.full = true
		return errStop
	}
	l.lines++
	l.b.WriteString(line + "\n")
	return nil
}

func (l *listing) notef(format string, args ...any) { fmt.Fprintf(&l.b, "["+format+"]\n", args...) }

func (l *listing) noteUnreadable(n int) {
	if n > 0 {
		l.notef("%s could not be read.", count(n, "path", "paths"))
	}
}

func (l *listing) result() sdk.Result { return sdk.Result{Text: l.b.String()} }
