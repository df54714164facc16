package plans

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/statefile"
)

const (
	formatVersion = 1
	fileName      = "plans.json"
)

// flagName exists while a task of the shape is worth a lookup, so that the host starts nothing otherwise.
func flagName(shape sdk.Shape) string { return "has-" + string(shape) }

// ledger is what is stored besides the plans.
type ledger struct {
	// Salt makes the keys of one user's words differ from another's.
	Salt   string `json:"salt"`
	LastID int64  `json:"lastId"`
	Stats  stats  `json:"stats"`
}

type file struct {
	statefile.Header
	ledger
	// Plans are decoded one by one, so that a malformed one costs no other.
	Plans []json.RawMessage `json:"plans"`
}

// update lends the stored cache, under a lock, and saves what change makes of it.
func update(dir string, change func(*cache) error) error {
	var adoptErr error
	old := filepath.Join(dir, npmName)
	err := statefile.Update(filepath.Join(dir, fileName), formatVersion, func(f *file) error {
		c := f.decode()
		adoptErr = c.adopt(old)
		if err := change(c); err != nil {
			return err
		}
		f.ledger, f.Plans = c.ledger, nil
		for _, p := range c.plans {
			encoded, _ := json.Marshal(p) // plain data
			f.Plans = append(f.Plans, encoded)
		}
		var err error
		for _, shape := range shapes {
			useful := !c.Stats.cooling() && slices.ContainsFunc(c.plans, func(p *plan) bool { return p.Shape == shape })
			err = errors.Join(err, statefile.Flag(filepath.Join(dir, flagName(shape)), useful))
		}
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(adoptErr, os.RemoveAll(old))
}

func (f *file) decode() *cache {
	c := &cache{ledger: f.ledger}
	c.Salt = cmp.Or(c.Salt, rand.Text())
	for _, entry := range f.Plans {
		if p := new(plan); json.Unmarshal(entry, p) == nil && p.valid() {
			c.plans = append(c.plans, p)
		} else {
			c.ignored++
		}
	}
	c.reindex()
	return c
}
