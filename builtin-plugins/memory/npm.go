package memory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// npmName is the host's copy of the npm package's memory.json.
const npmName = "npm.json"

// adopt takes that copy's facts over, once.
func (s shelf) adopt() error {
	path := filepath.Join(s.dir, npmName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var old struct{ Facts []json.RawMessage }
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &old); err != nil {
		return errors.Join(fmt.Errorf("the npm package's memory.json is left out: %w", err), os.Remove(path))
	}
	err = s.update(func(f *file) error {
		for _, entry := range old.Facts {
			if text := oneLine(npmText(entry)); text != "" {
				s.put(f, text)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// npmText reads a fact that is a string or an object. One of an unknown form is kept as its JSON.
func npmText(entry json.RawMessage) string {
	var text string
	if json.Unmarshal(entry, &text) == nil {
		return text
	}
	var fields struct{ Text, Fact, Content string }
	_ = json.Unmarshal(entry, &fields)
	return cmp.Or(fields.Text, fields.Fact, fields.Content, string(entry))
}
