package text

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzADocumentAgreesWithAReaderAndKeepsItsBytes(f *testing.F) {
	for _, seed := range []string{
		"", "a\r\nb\nc", "a\rb\r", "a\r\r\nb", "\xEF\xBB\xBFa", "caf\xe9 \x81", "é\xff",
		"\xFF\xFEa\x00\r\x00\n\x00\x00\xD8b", "\xFE\xFF\xD8\x3D\xDE\x00", "a\x00b\x00", "\xFF\xFE\x00\x00a\x00\x00\x00\xFF", "\x00\x01",
	} {
		f.Add([]byte(seed), uint(1))
	}
	reader := NewReader(SniffSize)
	f.Fuzz(func(t *testing.T, raw []byte, at uint) {
		d, err := Parse(raw)
		if readErr := reader.Start(iotest.HalfReader(bytes.NewReader(raw))); (err == nil) != (readErr == nil) {
			t.Fatalf("Parse: %v, but Start: %v", err, readErr)
		}
		if err != nil {
			return
		}
		streamed, err := io.ReadAll(reader)
		if shown := Normalize(Show(streamed)); err != nil || shown != d.Text() || !utf8.ValidString(shown) {
			t.Fatalf("the reader shows %q (%v), and the document %q", shown, err, d.Text())
		}

		// A change that repeats all the text and adds a letter adds only that letter's bytes.
		cut := Boundary(d.Text(), int(at%uint(len(d.Text())+1)))
		if strings.Contains(d.Text(), "Q") || strings.Contains(d.Text(), "\n") {
			return // a letter or a line could then be aligned with another
		}
		changed, err := d.Apply(Change{End: len(d.Text()), New: d.Text()[:cut] + "Q" + d.Text()[cut:]})
		letter, _ := d.Format.Encoding.encode(nil, 'Q')
		for i := range len(raw) + 1 {
			if bytes.Equal(changed.Bytes(), slices.Concat(raw[:i], letter, raw[i:])) {
				return
			}
		}
		t.Fatalf("%q became %q (%v)", raw, changed.Bytes(), err)
	})
}
