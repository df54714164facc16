package jsonl

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1")) // the command line can still choose another
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readAll(path string) (records []string, size int64, err error) {
	size, err = Read(path, func(record string) error { records = append(records, record); return nil })
	return records, size, err
}

func appendAll(w *Writer, records ...string) {
	for _, record := range records {
		must(0, w.Append(record))
	}
	must(0, w.Close())
}

func TestATornFileLoadsAPrefixAndIsRepairedAtTheNextAppend(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(rapid.String(), 1, 5).Draw(t, "records")
		appendAll(must(Resume(path, 0)), records...)
		data := must(os.ReadFile(path))
		cut := rapid.IntRange(0, len(data)).Draw(t, "cut")
		torn := slices.Concat(data[:cut], make([]byte, rapid.IntRange(0, 200).Draw(t, "padding")))
		if len(torn) > cut && rapid.Bool().Draw(t, "the record's end arrived") {
			torn = append(torn, "\"\n"...)
		}
		whole := records[:bytes.Count(data[:cut], []byte("\n"))]
		if len(torn) == cut && bytes.HasPrefix(data[cut:], []byte("\n")) {
			whole = records[:len(whole)+1]
		}
		must(0, os.WriteFile(path, torn, 0o600))

		got, size, err := readAll(path)
		if err != nil || !slices.Equal(got, whole) {
			t.Fatalf("read %q, %v; want %q", got, err, whole)
		}
		appendAll(must(Resume(path, size)), "next")
		got, size, err = readAll(path)
		if data = must(os.ReadFile(path)); err != nil || !slices.Equal(got, append(whole, "next")) || size != int64(len(data)) {
			t.Fatalf("after an append the file is %q: %v", data, err)
		}
	})
}

func TestDamageThatNoCrashLeavesNamesItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	for _, rest := range []string{"\"b\n\"c\"\n", "\x00\x00\n\"c\"\n", "7\n", "junk\n"} {
		must(0, os.WriteFile(path, []byte("\"a\"\r\n\n"+rest), 0o600))
		_, _, err := readAll(path)
		if _, corrupt := errors.AsType[*CorruptError](err); !corrupt || !strings.HasPrefix(err.Error(), path+":3: ") {
			t.Errorf("%q: %v", rest, err)
		}
	}
}

func TestSharersKeepTheirRecordsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	records := slices.Repeat([]string{strings.Repeat("x", 5000)}, 50)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { appendAll(must(Share(path)), records...) })
	}
	writers.Wait()
	if got, _, err := readAll(path); err != nil || !slices.Equal(got, slices.Repeat(records, 4)) {
		t.Errorf("%d records, %v", len(got), err)
	}
}

func TestAnotherProcessesHalfRecordDoesNotSpoilTheNext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	w := must(Share(path))
	must(0, os.WriteFile(path, []byte(`"hal`), 0o600))
	appendAll(w, "a", "b")
	if got := string(must(os.ReadFile(path))); got != "\"hal\n\"a\"\n\"b\"\n" {
		t.Errorf("got %q", got)
	}
}
