package edit

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/causyne/causyne/builtin-plugins/files/internal/text"
)

// TestMain fixes the seed. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func apply(t *rapid.T, raw string, e Edit) text.Document {
	document, err := text.Parse([]byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := e.Plan(document.Text())
	if err != nil {
		t.Fatal(err)
	}
	if document, err = document.Apply(plan.Changes...); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestOnlyTheChangedLinesBytesChange(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	// No run of these is valid UTF-8 in Windows-1252, as "é€€" is.
	words := rapid.StringOfN(rapid.RuneFrom([]rune("ab éü\t")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		var before, after []string
		for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
			end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
			before = append(before, fmt.Sprintf("é%d:%s%s", i, words.Draw(t, "old"), end))
			if after = append(after, before[i]); rapid.Bool().Draw(t, "change") {
				after[i] = fmt.Sprintf("é%d:%s%s", i, words.Draw(t, "new"), end)
			}
		}
		first := rapid.IntRange(0, len(before)-1).Draw(t, "first")
		last := rapid.IntRange(first+1, len(before)).Draw(t, "last")
		encoder := encodings[rapid.IntRange(0, len(encodings)-1).Draw(t, "encoding")].NewEncoder()
		save := func(lines []string) string {
			raw, err := encoder.String(strings.Join(lines, ""))
			if err != nil {
				t.Fatal(err)
			}
			return raw
		}
		quote := func(lines []string) string { return text.Normalize(strings.Join(lines[first:last], "")) }

		got := apply(t, save(before), Edit{Old: quote(before), New: quote(after)})
		if want := save(slices.Concat(before[:first], after[first:last], before[last:])); string(got.Bytes()) != want {
			t.Fatalf("got %q, want %q", got.Bytes(), want)
		}
	})
}

func TestReplacingAllIsWhatStringsDoes(t *testing.T) {
	of := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("aé \n")), least, most, -1)
	}
	rapid.Check(t, func(t *rapid.T) {
		e := Edit{Old: of(1, 3).Draw(t, "old"), New: of(0, 5).Draw(t, "new"), All: true}
		content := of(0, 20).Draw(t, "before") + e.Old + of(0, 20).Draw(t, "after") + "\n"
		got := apply(t, strings.ReplaceAll(content, "\n", "\r\n"), e)
		if want := strings.ReplaceAll(strings.ReplaceAll(content, e.Old, e.New), "\n", "\r\n"); string(got.Bytes()) != want {
			t.Fatalf("got %q, want %q", got.Bytes(), want)
		}
	})
}

func TestNewLinesGetTheFilesIndentation(t *testing.T) {
	units := rapid.SampledFrom([]string{"\t", "  ", "    "})
	rapid.Check(t, func(t *rapid.T) {
		file := units.Draw(t, "file")
		model := units.Filter(func(unit string) bool { return unit != file }).Draw(t, "model")
		depths := rapid.SliceOfN(rapid.IntRange(0, 4), 1, 6).Draw(t, "depths")
		outer := rapid.IntRange(0, 2).Draw(t, "levels that the model leaves out")
		render := func(unit string, extra int, word string, depths ...int) string {
			var b strings.Builder
			for i, depth := range depths {
				fmt.Fprintf(&b, "%s%s %d\n", strings.Repeat(unit, depth+extra), word, i)
			}
			return b.String()
		}
		content := "top\n" + render(file, outer, "old", 1, 2) + "end\n"
		e := Edit{Old: render(model, 0, "old", 1, 2), New: render(model, 0, "new", depths...)}
		if strings.Contains(content, e.Old) {
			t.Skip("an exact match by chance")
		}
		got := apply(t, content, e)
		if want := "top\n" + render(file, outer, "new", depths...) + "end\n"; got.Text() != want {
			t.Fatalf("got %q, want %q", got.Text(), want)
		}
	})
}

func FuzzAPlanStaysWithinTheText(f *testing.F) {
	f.Add("a\n\tb\n", "  b\n", "  c\n", false)
	f.Add("a\n\n", "\na ", "", true)
	f.Add("alpha beta", "alpha bet!", "x", false)
	f.Fuzz(func(t *testing.T, content, old, replacing string, all bool) {
		plan, err := Edit{old, replacing, all}.Plan(content)
		if (err == nil) == (len(plan.Changes) == 0) {
			t.Fatalf("%d changes, and error %v", len(plan.Changes), err)
		}
		end := 0
		for _, change := range plan.Changes {
			if change.Start < end || change.End < change.Start || change.End > len(content) {
				t.Fatalf("changes: %v", plan.Changes)
			}
			end = change.End
		}
	})
}
