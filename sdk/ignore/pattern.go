package ignore

import (
	"strings"
)

// pattern is one line of an ignore file. As in git, it matches bytes and not characters.
type pattern struct {
	segments []segment
	negated  bool
	dirOnly  bool
	// anchored patterns match the path from their file's folder; others, the last name.
	anchored bool
}

// segment matches one name, or if it is "**", any number of them.
type segment struct {
	tokens []token
	many   bool
}

// token matches one byte of a set, or if it is "*", any number of bytes.
type token struct {
	set  byteSet
	many bool
}

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s *byteSet) add(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s *byteSet) invert() { *s = byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s *byteSet) foldCase() {
	for upper := byte('A'); upper <= 'Z'; upper++ {
		if lower := upper | 0x20; s.has(upper) || s.has(lower) {
			s.add(upper, upper)
			s.add(lower, lower)
		}
	}
}

// parsePatterns reads an ignore file. Like git, it drops a malformed line silently.
func parsePatterns(content string, foldCase bool) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		var ok bool
		if p.segments, ok = parseSegments(strings.TrimPrefix(line, "/"), foldCase); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// trimSpaces removes trailing spaces, except one that a backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func parseSegments(glob string, foldCase bool) ([]segment, bool) {
	var segments []segment
	for more := true; more; {
		var s segment
		var ok bool
		if s, glob, ok = parseSegment(glob, foldCase); !ok {
			return nil, false
		}
		glob, more = strings.CutPrefix(glob, "/")
		if s.many && !more {
			// A final "**" matches what is inside a folder, and not the folder itself.
			segments = append(segments, segment{tokens: s.tokens})
		}
		segments = append(segments, s)
	}
	return segments, true
}

// parseSegment reads up to the next slash.
func parseSegment(glob string, foldCase bool) (s segment, rest string, ok bool) {
	stars := 0
	for glob != "" && glob[0] != '/' {
		var t token
		c := glob[0]
		switch glob = glob[1:]; {
		case c == '*':
			t.many = true
			stars++
		case c == '?':
			t.set.invert()
		case c == '[':
			if t.set, glob, ok = parseClass(glob, foldCase); !ok {
				return segment{}, "", false
			}
		case c != '\\':
			t.set.add(c, c)
		case glob == "":
			return segment{}, "", false
		case glob[0] == '/':
			continue
		default:
			t.set.add(glob[0], glob[0])
			glob = glob[1:]
		}
		if foldCase {
			t.set.foldCase()
		}
		s.tokens = append(s.tokens, t)
	}
	s.many = stars > 1 && stars == len(s.tokens)
	return s, glob, true
}

// parseClass reads what follows a "[".
func parseClass(glob string, foldCase bool) (set byteSet, rest string, ok bool) {
	negated := glob != "" && (glob[0] == '!' || glob[0] == '^')
	if negated {
		glob = glob[1:]
	}
	for first := true; first || !strings.HasPrefix(glob, "]"); first = false {
		if glob, ok = parseMember(&set, glob); !ok {
			return byteSet{}, "", false
		}
	}
	if foldCase {
		set.foldCase()
	}
	if negated {
		set.invert()
	}
	return set, glob[1:], true
}

// parseMember adds a byte, a range or a named class to a set.
func parseMember(set *byteSet, glob string) (rest string, ok bool) {
	if inner, rest, closed := strings.Cut(glob, "]"); closed && len(inner) > 2 && strings.HasPrefix(inner, "[:") && strings.HasSuffix(inner, ":") {
		ranges := namedClass(inner[2 : len(inner)-1])
		for i := 0; i < len(ranges); i += 2 {
			set.add(ranges[i], ranges[i+1])
		}
		return rest, ranges != ""
	}
	low, glob, ok := cutByte(glob)
	if !ok {
		return "", false
	}
	set.add(low, low)
	if len(glob) > 1 && glob[0] == '-' && glob[1] != ']' {
		var high byte
		high, glob, ok = cutByte(glob[1:])
		set.add(low, high)
	}
	return glob, ok
}

func cutByte(glob string) (b byte, rest string, ok bool) {
	if glob = strings.TrimPrefix(glob, `\`); glob == "" {
		return 0, "", false
	}
	return glob[0], glob[1:], true
}

// namedClass returns the bounds of a POSIX class's ranges, in pairs.
func namedClass(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// matches reports whether p matches a path, given as names from its file's folder.
func (p *pattern) matches(names []string, isDir bool) bool {
	if p.dirOnly && !isDir {
		return false
	}
	if !p.anchored {
		return p.segments[0].matches(names[len(names)-1])
	}
	return wildcard(len(p.segments), len(names),
		func(i int) bool { return p.segments[i].many },
		func(i, j int) bool { return p.segments[i].matches(names[j]) })
}

func (s *segment) matches(name string) bool {
	// Most patterns are a name or an extension, and fail on the last byte.
	if n := len(s.tokens); n > 0 && name != "" && !s.tokens[n-1].many && !s.tokens[n-1].set.has(name[len(name)-1]) {
		return false
	}
	return wildcard(len(s.tokens), len(name),
		func(i int) bool { return s.tokens[i].many },
		func(i, j int) bool { return s.tokens[i].set.has(name[j]) })
}

// wildcard matches a sequence of parts against one of items, where a part takes
// either many items or one that it fits. Going back to the latest "many" alone is
// enough, so no pattern takes exponential time.
func wildcard(parts, items int, many func(part int) bool, fits func(part, item int) bool) bool {
	part, item := 0, 0
	retryPart, retryItem := -1, 0
	for item < items {
		switch {
		case part < parts && many(part):
			part++
			retryPart, retryItem = part, item
		case part < parts && fits(part, item):
			part, item = part+1, item+1
		case retryPart >= 0:
			retryItem++
			part, item = retryPart, retryItem
		default:
			return false
		}
	}
	for part < parts && many(part) {
		part++
	}
	return part == parts
}
