package text

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxAligned is the most text in which a change is searched for lines that it keeps.
const maxAligned = 4 << 20

// Document is a whole file, and the text that it shows. It is immutable.
type Document struct {
	Format Format
	raw    []byte
	text   string
}

// Change replaces the bytes of [Document.Text] from Start up to End with New.
type Change = udiff.Edit

// Parse reads a file's content. Its only error is [ErrBinary].
func Parse(raw []byte) (Document, error) {
	format, ok := Sniff(raw)
	if !ok {
		return Document{}, ErrBinary
	}
	if format.Encoding == UTF8 && format.Mark == 0 && looksLegacy(raw) {
		format.Encoding = Legacy
	}
	return newDocument(format, raw), nil
}

func newDocument(f Format, raw []byte) Document {
	body := raw[f.Mark:]
	if f.Encoding.wide() || f.BareCR || !utf8.Valid(body) {
		return Document{f, raw, string(transcode(body, f.next))}
	}
	return Document{f, raw, Normalize(string(body))}
}

// Normalize gives s the line ends of [Document.Text].
func Normalize(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// Text is the document as a model sees it.
func (d Document) Text() string { return d.text }

// Bytes is the file's content.
func (d Document) Bytes() []byte { return d.raw }

// Rewrite replaces all the text, and keeps the format. Content that spells out a
// carriage return is taken to mean its line ends; any other gets the file's own.
func (d Document) Rewrite(content string) (Document, error) {
	if d.Format.Mark > 0 {
		content = strings.TrimPrefix(content, string(byteOrderMark))
	}
	if strings.Contains(content, "\r") {
		d.Format.BareCR = false
		d = newDocument(d.Format, d.raw[:d.Format.Mark])
	}
	return d.Apply(Change{End: len(d.text), New: content})
}

// Apply makes changes, which must be in order and not overlap. Whatever a change
// merely repeats keeps its bytes, and new lines end as their neighbours do.
func (d Document) Apply(changes ...Change) (Document, error) {
	s := splicer{format: d.Format, rest: d.raw[d.Format.Mark:], out: slices.Clone(d.raw[:d.Format.Mark])}
	s.lineEnd = s.firstLineEnd()
	for _, change := range changes {
		for _, part := range narrow(d.text[change.Start:change.End], change.New) {
			s.out = append(s.out, s.take(change.Start+part.Start)...)
			if err := s.replace(change.Start+part.End, part.New); err != nil {
				return Document{}, err
			}
		}
	}
	return newDocument(d.Format, append(s.out, s.rest...)), nil
}

// narrow returns the parts of before that differ in after.
func narrow(before, after string) []Change {
	parts := []Change{{End: len(before), New: after}}
	if strings.Contains(before, "\n") && len(before)+len(after) <= maxAligned {
		parts = udiff.Lines(before, after)
	}
	for i := range parts {
		p := &parts[i]
		for p.Start < p.End && p.New != "" {
			r, size := utf8.DecodeRuneInString(p.New)
			if !strings.HasPrefix(before[p.Start:p.End], string(r)) {
				break
			}
			p.Start, p.New = p.Start+size, p.New[size:]
		}
		for p.Start < p.End && p.New != "" {
			r, size := utf8.DecodeLastRuneInString(p.New)
			if !strings.HasSuffix(before[p.Start:p.End], string(r)) {
				break
			}
			p.End, p.New = p.End-size, p.New[:len(p.New)-size]
		}
	}
	return parts
}

// splicer walks a document's bytes and its text in step.
type splicer struct {
	format    Format
	rest, out []byte
	// offset is the position in the text of rest.
	offset int
	// lineEnd is the bytes of the last line end passed, or at first, of the first.
	lineEnd []byte
}

func (s *splicer) firstLineEnd() []byte {
	for raw := s.rest; len(raw) > 0; {
		r, size := s.format.next(raw)
		if r == '\n' {
			return raw[:size]
		}
		raw = raw[size:]
	}
	lineFeed, _ := s.format.Encoding.encode(nil, '\n')
	return lineFeed
}

// step passes one character, and returns it with its bytes.
func (s *splicer) step() (rune, []byte) {
	r, size := s.format.next(s.rest)
	raw := s.rest[:size]
	s.rest, s.offset = s.rest[size:], s.offset+utf8.RuneLen(r)
	if r == '\n' {
		s.lineEnd = raw
	}
	return r, raw
}

// take passes the text up to end, and returns its bytes.
func (s *splicer) take(end int) []byte {
	from := s.rest
	for s.offset < end {
		s.step()
	}
	return from[:len(from)-len(s.rest)]
}

// replace drops the text up to end, and writes another in its place.
func (s *splicer) replace(end int, replacement string) error {
	var (
		lineEnds [][]byte
		lossy    []rune // shown for bytes that writing them would not give back
		scratch  []byte
	)
	for s.offset < end {
		r, raw := s.step()
		if r == '\n' {
			lineEnds = append(lineEnds, raw)
		} else if scratch, _ = s.format.Encoding.encode(scratch[:0], r); !bytes.Equal(scratch, raw) && !slices.Contains(lossy, r) {
			lossy = append(lossy, r)
		}
	}
	for _, r := range replacement {
		var ok bool
		switch {
		case r == '\n' && len(lineEnds) > 0:
			s.out, lineEnds = append(s.out, lineEnds[0]...), lineEnds[1:]
		case r == '\n':
			s.out = append(s.out, s.lineEnd...)
		case slices.Contains(lossy, r):
			return fmt.Errorf("%q stands for bytes that are not valid %s, and rewriting it would change them; edit the text on each side of it separately",
				r, s.format.Encoding)
		default:
			if s.out, ok = s.format.Encoding.encode(s.out, r); !ok {
				return fmt.Errorf("the file's encoding, %s, has no %q; write it as an escape, or convert the file to UTF-8 first (iconv)",
					s.format.Encoding, r)
			}
		}
	}
	return nil
}
