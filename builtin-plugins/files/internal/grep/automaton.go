package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
)

// Past these sizes the caches are emptied, so a hostile pattern costs time and not memory.
const (
	maxStates    = 2048
	maxWideSteps = 1 << 16
	maxThreads   = 1 << 20
)

// state is the offset of a row in an automaton's table.
type state int32

const (
	// initial is the state at the start of a line.
	initial state = 0
	// unknown marks a step that the table cannot take.
	unknown state = -1
	matched state = -2

	rowSize = 256
	// edge is the character beyond either end of a line, to [syntax.EmptyOpContext].
	edge rune = -1
)

// position is what a state stands for.
type position struct {
	// threads are the instructions that matches under way have reached, in order.
	threads []uint32
	// previous is edge, or stands for all word or all other characters.
	previous rune
}

type wideStep struct {
	from state
	on   rune
}

// automaton is a deterministic automaton that says whether a line matches. Its
// states are made as the input reaches them.
type automaton struct {
	prog *syntax.Prog
	// table has the steps on ASCII, except those that match and those on '\r'.
	table     []state
	wide      map[wideStep]state
	positions []position
	states    map[string]state
	threads   int
}

func newAutomaton(prog *syntax.Prog) *automaton {
	a := &automaton{prog: prog}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.table, a.positions, a.threads = a.table[:0], a.positions[:0], 0
	a.wide, a.states = map[wideStep]state{}, map[string]state{}
	a.intern(position{previous: edge})
}

// find returns where the first match in whole lines ends, or -1.
func (a *automaton) find(lines []byte) int {
	s, at := a.run(initial, lines)
	if at < 0 {
		return a.finish(s, lines)
	}
	return at
}

// run steps through data. It returns where a match ends, or else -1 and the state reached.
func (a *automaton) run(s state, data []byte) (state, int) {
	for i := 0; ; {
		for table := a.table; i < len(data); i++ {
			next := table[int(s)+int(data[i])]
			if next < 0 {
				break
			}
			s = next
		}
		if i == len(data) {
			return s, -1
		}
		r, size := text.DecodeRune(data[i:])
		if r == '\r' && i+1 < len(data) && data[i+1] == '\n' {
			r, size = '\n', 2
		}
		if s = a.step(s, r); s == matched {
			return initial, i
		}
		i += size
	}
}

// finish ends a last line that has no line end, and returns as find does.
func (a *automaton) finish(s state, data []byte) int {
	// Only a line end leads back to the initial state, so any other is within a line.
	if s != initial && a.step(s, '\n') == matched {
		return len(data)
	}
	return -1
}

func (a *automaton) step(from state, r rune) state {
	inTable := r < utf8.RuneSelf && r != '\r'
	if inTable {
		if to := a.table[int(from)+int(r)]; to != unknown {
			return to
		}
	} else if to, ok := a.wide[wideStep{from, r}]; ok {
		return to
	}
	next, ok := a.advance(a.positions[from/rowSize], r)
	if !ok {
		return matched
	}
	if len(a.positions) >= maxStates || len(a.wide) >= maxWideSteps || a.threads >= maxThreads {
		a.reset()
		return a.intern(next) // from is gone, so the step cannot be kept
	}
	to := a.intern(next)
	if inTable {
		a.table[int(from)+int(r)] = to
	} else {
		a.wide[wideStep{from, r}] = to
	}
	return to
}

// advance moves every thread, and a new one, over r. It reports false if one matches before r.
func (a *automaton) advance(from position, r rune) (position, bool) {
	next := position{previous: ' '}
	switch {
	case r == '\n':
		r, next.previous = edge, edge
	case syntax.IsWordChar(r):
		next.previous = 'w'
	}
	holds := syntax.EmptyOpContext(from.previous, r)
	seen := make([]bool, len(a.prog.Inst))
	for todo := append(slices.Clone(from.threads), uint32(a.prog.Start)); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &a.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return position{}, false
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != edge && inst.MatchRune(r) {
				next.threads = append(next.threads, inst.Out)
			}
		}
	}
	slices.Sort(next.threads)
	next.threads = slices.Compact(next.threads)
	return next, true
}

func (a *automaton) intern(p position) state {
	key := []byte{byte(p.previous)}
	for _, pc := range p.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	s, ok := a.states[string(key)]
	if !ok {
		s = state(len(a.table))
		a.states[string(key)] = s
		a.positions = append(a.positions, p)
		a.threads += len(p.threads)
		for range rowSize {
			a.table = append(a.table, unknown)
		}
	}
	return s
}
