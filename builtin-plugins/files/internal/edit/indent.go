package edit

import (
	"cmp"
	"slices"
	"strings"
)

// tabWidth only has to be the same on both sides of a comparison.
const tabWidth = 4

// reindent gives replacement the file's indentation, going by how the model's old
// lines differ from those found. It reports false if the two are nested differently,
// since in some languages they then mean different things.
func reindent(content string, old, found []string, replacement string) (string, bool) {
	lines := strings.Split(replacement, "\n")
	known, ok := learnLevels(old, found)
	// A model often starts quoting at the first word, and indents only the lines after it.
	headless := !ok && indentOf(old[0]) == ""
	if headless {
		known, ok = learnLevels(old[1:], found[1:])
	}
	if !ok {
		return "", false
	}
	style := known.style(content, lines)

	kept := map[string][]string{} // lines that the edit repeats keep their trailing blanks too
	for i, line := range old {
		if i > 0 || !headless {
			kept[line] = append(kept[line], found[i])
		}
	}
	for i, line := range lines {
		switch body := strings.TrimLeft(line, blanks); {
		case i == 0 && headless && line == old[0]:
			lines[i] = found[0]
		case i == 0 && headless && line == body && line != "":
			lines[i] = indentOf(found[0]) + body
		case line == "" && i == len(lines)-1: // not a line: what follows the last line end
		case len(kept[line]) > 0:
			lines[i], kept[line] = kept[line][0], kept[line][1:]
		case body == "":
			lines[i] = ""
		default:
			lines[i] = known.translate(width(indentOf(line)), style) + body
		}
	}
	return strings.Join(lines, "\n"), true
}

// level is an indentation of the model's, in columns, and the file's for the same line.
type level struct {
	model int
	file  string
}

// levels are in order of depth.
type levels []level

func learnLevels(old, found []string) (levels, bool) {
	var known levels
	for i, line := range old {
		if strings.Trim(line, blanks) != "" {
			known = append(known, level{width(indentOf(line)), indentOf(found[i])})
		}
	}
	slices.SortStableFunc(known, func(a, b level) int { return cmp.Compare(a.model, b.model) })
	for i := 1; i < len(known); i++ {
		if cmp.Compare(known[i-1].model, known[i].model) != cmp.Compare(width(known[i-1].file), width(known[i].file)) {
			return nil, false
		}
	}
	known = slices.CompactFunc(known, func(a, b level) bool { return a.model == b.model })
	return known, len(known) > 0
}

// style says how to indent a line at a depth that the old lines did not have.
type style struct {
	tabs bool
	// modelStep columns of the model's are fileStep columns of the file's.
	modelStep, fileStep int
}

func (known levels) style(content string, lines []string) style {
	first, last := known[0], known[len(known)-1]
	s := style{tabs: strings.Contains(last.file, "\t"), modelStep: 1, fileStep: 1}
	if last.file == "" {
		s.tabs = strings.Count(content, "\n\t") > strings.Count(content, "\n  ")
	}
	modelTabs := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "\t") })
	for _, next := range known[1:] {
		if step := next.model - first.model; step > 1 { // one column is alignment, as in a block comment
			s.modelStep, s.fileStep = step, width(next.file)-width(first.file)
			return s
		}
	}
	if s.tabs != modelTabs {
		s.modelStep = usualStep(strings.Join(lines, "\n"), first.model)
		s.fileStep = tabWidth
		if !s.tabs {
			s.fileStep = usualStep(content, 0)
		}
	}
	return s
}

// usualStep is the commonest step in depth from one line to the next.
func usualStep(content string, previous int) int {
	var votes [tabWidth + 1]int
	for line := range strings.Lines(content) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		depth := width(indentOf(line))
		if step := max(depth-previous, previous-depth); step > 1 && step <= tabWidth {
			votes[step]++
		}
		previous = depth
	}
	best := tabWidth
	for step, n := range votes {
		if n > votes[best] {
			best = step
		}
	}
	return best
}

func (known levels) translate(columns int, s style) string {
	base := known[0]
	for _, l := range known {
		if l.model <= columns {
			base = l
		}
	}
	extra := columns - base.model
	if extra == 0 {
		return base.file
	}
	total := max(0, width(base.file)+extra/s.modelStep*s.fileStep+extra%s.modelStep)
	if s.tabs {
		return strings.Repeat("\t", total/tabWidth) + strings.Repeat(" ", total%tabWidth)
	}
	return strings.Repeat(" ", total)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

func width(indent string) int { return len(indent) + strings.Count(indent, "\t")*(tabWidth-1) }
