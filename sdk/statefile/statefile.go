// Package statefile keeps a small JSON file that several processes share. A reader
// sees a whole version of it, and no writer's change is lost.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Header is embedded in a file's struct.
type Header struct {
	Version int `json:"version"`
}

func (h *Header) header() *Header { return h }

type content[T any] interface {
	*T
	header() *Header
}

// Read returns the zero value if there is no file. It refuses a format that is newer than version.
func Read[T any, P content[T]](path string, version int) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	err = json.Unmarshal(data, &value)
	if found := P(&value).header().Version; found > version {
		return *new(T), fmt.Errorf("%s has version %d of its format, and this causyne knows %d; use a newer one", path, found, version)
	} else if err != nil {
		return *new(T), fmt.Errorf("%s is damaged, and was left as it is: %w; repair or remove it", path, err)
	}
	return value, nil
}

// Update changes the file under a lock. If it cannot be read, or change fails, it stays as it was.
func Update[T any, P content[T]](path string, version int, change func(*T) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	value, err := Read[T, P](path, version)
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	P(&value).header().Version = version
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Replace(path, append(data, '\n'))
}

// Replace writes any file whole or not at all, for its owner alone.
func Replace(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}

// Flag makes or removes an empty file, such as a hook's IfState names. Within an [Update], it stays in step with the content.
func Flag(path string, set bool) error {
	if set {
		return os.WriteFile(path, nil, 0o600)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
