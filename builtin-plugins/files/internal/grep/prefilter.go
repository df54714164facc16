package grep

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// prefilter finds the lines that contain one of a pattern's literals.
type prefilter struct {
	needles []needle
	fold    bool
	// data is the text being searched, or if case is folded, a copy in lower case.
	data, lowered []byte
}

type needle struct {
	text []byte
	// rare is the index of the byte to scan for.
	rare int
	// next is where text was last found, -1 before the first look, and past the data's end if nowhere.
	next int
}

func newPrefilter(l literals) *prefilter {
	p := &prefilter{fold: l.fold}
	var all []byte
	for _, s := range l.strings {
		literal := []byte(s)
		if l.fold {
			literal = lowerASCII(nil, literal)
		}
		p.add(literal)
		all = append(all, literal...)
	}
	// Two ASCII letters have a third case: the Kelvin sign, and the long s.
	if l.fold && slices.Contains(all, 'k') {
		p.add([]byte("\u212A"))
	}
	if l.fold && slices.Contains(all, 's') {
		p.add([]byte("\u017F"))
	}
	return p
}

func (p *prefilter) add(literal []byte) {
	n := needle{text: literal}
	for i, b := range literal {
		// Of equals the last is better: in UTF-8 it is the lead bytes that repeat.
		if rarity(b) >= rarity(literal[n.rare]) {
			n.rare = i
		}
	}
	p.needles = append(p.needles, n)
}

func (p *prefilter) reset(data []byte) {
	p.data = data
	if p.fold {
		p.lowered = lowerASCII(p.lowered, data)
		p.data = p.lowered
	}
	for i := range p.needles {
		p.needles[i].next = -1
	}
}

// candidates returns the next lines that may match, from the start of a line on.
// The range is empty if there are none.
func (p *prefilter) candidates(from int) (start, end int) {
	if len(p.needles) == 0 {
		return from, len(p.data)
	}
	first := len(p.data)
	for i := range p.needles {
		n := &p.needles[i]
		if n.next < from {
			n.next = from + n.index(p.data[from:])
		}
		first = min(first, n.next)
	}
	if first == len(p.data) {
		return first, first
	}
	return lineAround(p.data, first)
}

// index returns where the needle is in data, or else the length of data.
func (n *needle) index(data []byte) int {
	for at := 0; at+len(n.text) <= len(data); at++ {
		i := bytes.IndexByte(data[at+n.rare:], n.text[n.rare])
		if i < 0 {
			break
		}
		if at += i; data[at] == n.text[0] && bytes.HasPrefix(data[at:], n.text) {
			return at
		}
	}
	return len(data)
}

// lowerASCII copies src over dst in lower case, eight bytes at a time. Unlike
// [bytes.ToLower] it leaves other bytes alone, so offsets stay the same.
func lowerASCII(dst, src []byte) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	out := dst
	for ; len(src) >= 8 && len(out) >= 8; src, out = src[8:], out[8:] {
		word := binary.LittleEndian.Uint64(src)
		// The sums carry into a byte's high bit if it is at least 'A', and if it is past 'Z'.
		low := word &^ highs
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7F-'Z')*ones) &^ word & highs
		binary.LittleEndian.PutUint64(out, word|upper>>2)
	}
	for i, b := range src {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		out[i] = b
	}
	return dst
}
