// Package grep finds the lines of a file that match a regular expression.
//
// It agrees with package regexp on every line, and is tens of times faster: a
// search for the literals that any match must contain picks candidate lines, and a
// lazily built automaton decides them at one table look-up a byte.
package grep

import (
	"bytes"
	"errors"
	"io"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
)

const (
	bufferSize = 128 << 10
	// excerptSize is the most of a line that a match shows.
	excerptSize = 240
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	prog     *syntax.Prog
	literals literals
}

// Compile parses an expression in the syntax of RE2.
func Compile(expr string) (*Pattern, error) {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(re.Simplify())
	if err != nil {
		return nil, err
	}
	return &Pattern{prog: prog, literals: required(re)}, nil
}

// Match is a line that matches.
type Match struct {
	// Line counts from 1.
	Line int
	// Text is the line, or if that is long, the part around the match with "…" for the rest.
	Text string
}

// Searcher holds the buffers and caches of one goroutine.
type Searcher struct {
	reader    *text.Reader
	automaton *automaton
	filter    *prefilter

	line    int
	matches []Match
	limit   int
}

// NewSearcher returns a searcher for p.
func (p *Pattern) NewSearcher() *Searcher {
	return &Searcher{reader: text.NewReader(bufferSize), automaton: newAutomaton(p.prog), filter: newPrefilter(p.literals)}
}

// Search returns the first matches in a file, at most limit. It fails with
// [text.ErrBinary] if the file is not text. Memory is bounded, however long a line is.
func (s *Searcher) Search(file io.Reader, limit int) ([]Match, error) {
	if err := s.reader.Start(file); err != nil {
		return nil, err
	}
	s.line, s.matches, s.limit = 1, nil, limit
	for len(s.matches) < limit {
		window, last, err := s.peek()
		if err != nil {
			return s.matches, err
		}
		if last {
			s.searchLines(window)
			break
		}
		if end := bytes.LastIndexByte(window, '\n') + 1; end > 0 {
			s.line += countLines(s.searchLines(window[:end]))
			s.discard(end)
		} else if err := s.searchLongLine(); err != nil {
			return s.matches, err
		}
	}
	return s.matches, nil
}

func (s *Searcher) peek() (window []byte, last bool, err error) {
	window, err = s.reader.Peek(bufferSize)
	if errors.Is(err, io.EOF) {
		return window, true, nil
	}
	return window, false, err
}

// discard cannot fail, since it is only given bytes that were peeked at.
func (s *Searcher) discard(n int) { _, _ = s.reader.Discard(n) }

// searchLines searches whole lines. It counts them only as far as the last match,
// because most files have none, and returns the rest.
func (s *Searcher) searchLines(data []byte) (uncounted []byte) {
	s.filter.reset(data)
	counted := 0
	for from := 0; from < len(data) && len(s.matches) < s.limit; {
		start, end := s.filter.candidates(from)
		if start == end {
			break
		}
		at := s.automaton.find(data[start:end])
		if at < 0 {
			from = end
			continue
		}
		at += start
		start, from = lineAround(data, at)
		s.line += countLines(data[counted:start])
		counted = start
		s.matches = append(s.matches, Match{s.line, excerpt(data[start:from], at-start, false, false)})
	}
	return data[counted:]
}

// searchLongLine feeds the automaton a line that is longer than the buffer.
func (s *Searcher) searchLongLine() error {
	current, at := initial, -1
	for resumed := false; ; resumed = true {
		window, last, err := s.peek()
		if err != nil {
			return err
		}
		if end := bytes.IndexByte(window, '\n'); end >= 0 {
			window, last = window[:end+1], true
		} else if !last {
			window = window[:text.Boundary(window, len(window)-utf8.UTFMax)]
		}
		if at < 0 {
			if current, at = s.automaton.run(current, window); at < 0 && last {
				at = s.automaton.finish(current, window)
			}
			if at >= 0 {
				s.matches = append(s.matches, Match{s.line, excerpt(window, at, resumed, !last)})
			}
		}
		s.discard(len(window))
		if last {
			s.line++
			return nil
		}
	}
}

// lineAround returns the bounds of the line that holds an offset, with its line end.
func lineAround(data []byte, at int) (start, end int) {
	start = bytes.LastIndexByte(data[:at], '\n') + 1
	if i := bytes.IndexByte(data[at:], '\n'); i >= 0 {
		return start, at + i + 1
	}
	return start, len(data)
}

func countLines(data []byte) int { return bytes.Count(data, []byte{'\n'}) }

// excerpt shows the part of a line around the end of a match.
func excerpt(line []byte, at int, moreBefore, moreAfter bool) string {
	if body, ok := bytes.CutSuffix(line, []byte("\n")); ok {
		line = bytes.TrimSuffix(body, []byte("\r"))
	}
	start := max(0, min(at-excerptSize/2, len(line)-excerptSize))
	start, end := text.Boundary(line, start), text.Boundary(line, start+excerptSize)
	shown := text.Show(line[start:end])
	if moreBefore || start > 0 {
		shown = "…" + shown
	}
	if moreAfter || end < len(line) {
		shown += "…"
	}
	return shown
}
