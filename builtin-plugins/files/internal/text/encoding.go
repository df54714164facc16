package text

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Encoding is a way to store characters as bytes.
type Encoding int

// The encodings.
const (
	UTF8 Encoding = iota
	// Legacy is any encoding that extends ASCII and is not UTF-8. Nothing in a file
	// says which, so it is taken for Windows-1252, where every byte is a character:
	// if the guess is wrong, the text looks odd but its bytes survive.
	Legacy
	UTF16LE
	UTF16BE
	UTF32LE
	UTF32BE
)

func (e Encoding) String() string {
	return [...]string{"UTF-8", "Windows-1252 (a guess; it is not UTF-8)", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}[e]
}

func (e Encoding) wide() bool { return e >= UTF16LE }

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (e Encoding) order() byteOrder {
	if e == UTF16BE || e == UTF32BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// DecodeRune is [utf8.DecodeRune], except that a byte which is not part of valid
// UTF-8 is its Windows-1252 character. A model can then read it, and name it.
func DecodeRune(raw []byte) (rune, int) {
	r, size := utf8.DecodeRune(raw)
	if r != utf8.RuneError || size != 1 {
		return r, size
	}
	if r = charmap.Windows1252.DecodeByte(raw[0]); r == utf8.RuneError {
		r = rune(raw[0]) // one of the five unassigned bytes, which Windows maps to C1 controls
	}
	return r, 1
}

// LegacyByte returns the single byte that [DecodeRune] reads as r, if there is one.
func LegacyByte(r rune) (byte, bool) {
	switch r {
	case 0x81, 0x8D, 0x8F, 0x90, 0x9D:
		return byte(r), true
	}
	return charmap.Windows1252.EncodeRune(r)
}

// Show returns as valid UTF-8 the bytes that a [Reader] gave.
func Show(raw []byte) string {
	if utf8.Valid(raw) {
		return string(raw)
	}
	return string(transcode(raw, DecodeRune))
}

// decode reads one character. Damage is U+FFFD, and only empty input has size 0.
func (e Encoding) decode(raw []byte) (rune, int) {
	switch e {
	case UTF16LE, UTF16BE:
		return decodeUTF16(raw, e.order())
	case UTF32LE, UTF32BE:
		if len(raw) >= 4 {
			if r := rune(e.order().Uint32(raw)); utf8.ValidRune(r) {
				return r, 4
			}
		}
		return utf8.RuneError, min(len(raw), 4)
	default:
		return DecodeRune(raw)
	}
}

func decodeUTF16(raw []byte, order byteOrder) (rune, int) {
	if len(raw) < 2 {
		return utf8.RuneError, len(raw)
	}
	r := rune(order.Uint16(raw))
	if !utf16.IsSurrogate(r) {
		return r, 2
	}
	if len(raw) >= 4 {
		if r = utf16.DecodeRune(r, rune(order.Uint16(raw[2:]))); r != utf8.RuneError {
			return r, 4
		}
	}
	return utf8.RuneError, 2
}

// encode appends one character, and reports false if e does not have it.
func (e Encoding) encode(dst []byte, r rune) ([]byte, bool) {
	switch e {
	case Legacy:
		b, ok := LegacyByte(r)
		return append(dst, b), ok
	case UTF16LE, UTF16BE:
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			dst, r = e.order().AppendUint16(dst, uint16(high)), low
		}
		return e.order().AppendUint16(dst, uint16(r)), true
	case UTF32LE, UTF32BE:
		return e.order().AppendUint32(dst, uint32(r)), true
	default:
		return utf8.AppendRune(dst, r), true
	}
}

// looksLegacy tells a legacy file from UTF-8 with a few stray bytes, by majority.
func looksLegacy(raw []byte) bool {
	if utf8.Valid(raw) {
		return false
	}
	lead := 0
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if size > 1 {
			lead--
		} else if r == utf8.RuneError {
			lead++
		}
		raw = raw[size:]
	}
	return lead > 0
}
