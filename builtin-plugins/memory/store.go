package memory

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/statefile"
)

const (
	formatVersion = 1
	fileName      = "facts.json"
	// flagName exists while there are facts, so that the host starts nothing otherwise.
	flagName = "has-facts"

	maxFacts  = 500
	maxLength = 500
)

type fact struct {
	// ID starts with its shelf's letter, and is never used again.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Always is for a fact that bears on every task.
	Always bool `json:"always,omitempty"`
	// At is in epoch milliseconds.
	At int64 `json:"at"`
}

func (f fact) String() string { return "[" + f.ID + "] " + f.Text }

type file struct {
	statefile.Header
	LastID int    `json:"lastId"`
	Facts  []fact `json:"facts"`
}

// shelf holds the facts of one scope.
type shelf struct{ dir, letter string }

// store is the workspace's shelf and the global one.
type store struct{ workspace, global shelf }

func open(setup *sdk.Setup) (store, error) {
	s := store{shelf{setup.WorkspaceStateDir, "w"}, shelf{setup.StateDir, "g"}}
	return s, s.global.adopt()
}

func (s store) scope(global bool) shelf {
	if global {
		return s.global
	}
	return s.workspace
}

func (s store) holder(id string) shelf { return s.scope(strings.HasPrefix(id, s.global.letter)) }

// all gives what it can read, even with an error.
func (s store) all() ([]fact, error) {
	own, ownErr := statefile.Read[file](filepath.Join(s.workspace.dir, fileName), formatVersion)
	global, globalErr := statefile.Read[file](filepath.Join(s.global.dir, fileName), formatVersion)
	return append(own.Facts, global.Facts...), errors.Join(ownErr, globalErr)
}

func (s shelf) update(change func(*file) error) error {
	return statefile.Update(filepath.Join(s.dir, fileName), formatVersion, func(f *file) error {
		if err := change(f); err != nil {
			return err
		}
		return statefile.Flag(filepath.Join(s.dir, flagName), len(f.Facts) > 0)
	})
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func checkText(text string) error {
	if length := utf8.RuneCountInString(text); length == 0 || length > maxLength {
		return fmt.Errorf("a fact has 1 to %d characters, and this has %d", maxLength, length)
	}
	return nil
}

// put returns the fact with that text, and adds it if there is none.
func (s shelf) put(f *file, text string) *fact {
	i := slices.IndexFunc(f.Facts, func(known fact) bool { return strings.EqualFold(known.Text, text) })
	if i < 0 {
		f.LastID++
		i, f.Facts = len(f.Facts), append(f.Facts, fact{ID: fmt.Sprint(s.letter, f.LastID), Text: text, At: time.Now().UnixMilli()})
	}
	return &f.Facts[i]
}

func (s shelf) add(text string, always bool) (added fact, err error) {
	text = oneLine(text)
	if err := checkText(text); err != nil {
		return added, err
	}
	err = s.update(func(f *file) error {
		if len(f.Facts) >= maxFacts {
			return fmt.Errorf("this scope has its limit of %d facts; forget some first", maxFacts)
		}
		stored := s.put(f, text)
		stored.Always = stored.Always || always
		added = *stored
		return nil
	})
	return added, err
}

// change lends the position of the fact with that id.
func (s shelf) change(id string, change func(f *file, i int)) error {
	return s.update(func(f *file) error {
		i := slices.IndexFunc(f.Facts, func(known fact) bool { return known.ID == id })
		if i < 0 {
			return fmt.Errorf("there is no fact %.20q here; a listing gives the ids", id)
		}
		change(f, i)
		return nil
	})
}

func (s shelf) edit(id, text string) error {
	text = oneLine(text)
	if err := checkText(text); err != nil {
		return err
	}
	return s.change(id, func(f *file, i int) { f.Facts[i].Text, f.Facts[i].At = text, time.Now().UnixMilli() })
}

func (s shelf) forget(id string) error {
	return s.change(id, func(f *file, i int) { f.Facts = slices.Delete(f.Facts, i, i+1) })
}
