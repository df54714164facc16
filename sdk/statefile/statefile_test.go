package statefile

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

type counter struct {
	Header
	N int `json:"n"`
}

func add(c *counter) error { c.N++; return nil }

func TestNoWritersChangeIsLost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "count.json")
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if err := Update(path, 3, add); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got, err := Read[counter](path, 3); err != nil || got != (counter{Header{3}, 20}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFileThatCannotBeReadIsNotReplaced(t *testing.T) {
	for text, want := range map[string]string{`{"version": 2, "n": "many"}`: "use a newer one", `{"version": 1, "n"`: "damaged"} {
		path := filepath.Join(t.TempDir(), "count.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := Update(path, 1, add)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%s became %s: %v", text, after, err)
		}
	}
}
