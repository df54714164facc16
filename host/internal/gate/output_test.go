package gate

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain fixes the seed. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

var cutNote = regexp.MustCompile(`\n\[(\d+) of (\d+) bytes were cut here\. (.*)\]\n`)

func TestOutputKeepsItsEndsAndSpillsTheWholeHoweverItIsChunked(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]string{"x", "é€😀", "a short line\n", strings.Repeat("€", 400) + "\n"}).Draw(t, "unit")
		allowed := allow(rapid.SampledFrom([]int{0, 1, 4000}).Draw(t, "limit"), rapid.Bool().Draw(t, "commands"))
		size := rapid.SampledFrom([]int{0, 100, allowed.whole - 1, allowed.whole, allowed.whole + 20, 5 * allowed.whole}).Draw(t, "size")
		whole := strings.Repeat("-", rapid.IntRange(0, 9).Draw(t, "shift")) + strings.Repeat(unit, size/len(unit))
		out := (&Spills{Dir: dir}).newOutput(allowed)
		for chunk := range slices.Chunk([]byte(whole), rapid.SampledFrom([]int{7, 1000, allowed.tail + 1, 1 << 20}).Draw(t, "chunk")) {
			out.add(chunk)
		}
		got := out.finish()
		if len(whole) <= allowed.whole {
			if got != whole {
				t.Fatalf("%d bytes became %d", len(whole), len(got))
			}
			return
		}
		note, ends := cutNote.FindStringSubmatch(got), cutNote.Split(got, 2)
		if note == nil || len(got) > allowed.whole || !utf8.ValidString(got) || !strings.HasPrefix(whole, ends[0]) || !strings.HasSuffix(whole, ends[1]) {
			t.Fatalf("got %d bytes with the note %q", len(got), note)
		}
		// The newline before the note may be the head's own.
		if cut, _ := strconv.Atoi(note[1]); len(whole)-len(ends[0])-len(ends[1])-cut > 1 || note[2] != fmt.Sprint(len(whole)) {
			t.Fatalf("of %d bytes, %d and %d are shown, and the note is %q", len(whole), len(ends[0]), len(ends[1]), note[0])
		}
		_, path, _ := strings.Cut(note[3], "fs_read and fs_search can open the whole output in ")
		if spilled, err := os.ReadFile(path); string(spilled) != whole {
			t.Fatalf("the spill file has %d of %d bytes: %v", len(spilled), len(whole), err)
		}
	})
}

func TestOutputThatCannotBeSpilledSaysSo(t *testing.T) {
	full := &Spills{Dir: t.TempDir()}
	full.used.Store(maxSpills)
	for want, spills := range map[string]*Spills{"the limit was reached": full, "no such file": {Dir: filepath.Join(full.Dir, "gone")}} {
		out := spills.newOutput(allow(0, true))
		out.add([]byte(strings.Repeat("x", 2*maxOutput) + "the end"))
		if got := out.finish(); !strings.Contains(got, "could not be kept") || !strings.Contains(got, want) || !strings.HasSuffix(got, "the end") {
			t.Errorf("want %q in the note %q", want, cutNote.FindString(got))
		}
	}
	if left, _ := os.ReadDir(full.Dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
