package text

import (
	"bufio"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// ErrBinary says that a file is not text.
var ErrBinary = errors.New("not a text file")

// Reader streams a file of any size in bounded memory.
//
// What it gives has no byte-order mark, has lines that end in "\n" or "\r\n", and is
// for [DecodeRune] and [Show]. So most files pass through untouched, and only the
// lines that someone looks at are paid for.
type Reader struct {
	*bufio.Reader
	// Format is that of the current file.
	Format Format

	raw, transcoded *bufio.Reader
}

// NewReader returns a reader that buffers size bytes, at least [SniffSize].
// Call [Reader.Start] before reading.
func NewReader(size int) *Reader {
	return &Reader{raw: bufio.NewReaderSize(nil, size)}
}

// Start turns to a new file. After [ErrBinary], the reader gives the file's own bytes.
func (r *Reader) Start(file io.Reader) error {
	r.raw.Reset(file)
	r.Reader = r.raw
	head, err := r.raw.Peek(SniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var ok bool
	if r.Format, ok = Sniff(head); !ok {
		return ErrBinary
	}
	if _, err := r.raw.Discard(r.Format.Mark); err != nil {
		return err
	}
	if r.Format.Encoding.wide() || r.Format.BareCR {
		if r.transcoded == nil {
			r.transcoded = bufio.NewReaderSize(nil, r.raw.Size())
		}
		r.transcoded.Reset(transform.NewReader(r.raw, transcoder{format: r.Format}))
		r.Reader = r.transcoded
	}
	return nil
}

type transcoder struct {
	transform.NopResetter
	format Format
}

func (t transcoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const longest = 8 // "\r\n" in UTF-32
	for read < len(src) {
		if !atEOF && len(src)-read < longest {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := t.format.next(src[read:])
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}

// Boundary moves a cut at i back, if it would split a character or a "\r\n".
func Boundary[T string | []byte](s T, i int) int {
	if i <= 0 || i >= len(s) {
		return max(0, min(i, len(s)))
	}
	if s[i-1] == '\r' && s[i] == '\n' {
		return i - 1
	}
	for start := i; start >= 0 && start > i-utf8.UTFMax; start-- {
		if utf8.RuneStart(s[start]) {
			return start
		}
	}
	return i
}
