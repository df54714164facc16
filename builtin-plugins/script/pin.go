package script

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// pin is a file of a hook that the agent can write to. The host looks at it between
// requests, but an earlier call of the same reply, or a job, may have changed it since.
type pin struct {
	Path string `json:"path"`
	// SHA256 is empty if no file may be there.
	SHA256 string `json:"sha256"`
	// Way is the file, and each link and folder that could be swapped to put another in its place.
	Way []string `json:"way"`
}

// whilePinned runs work, and lets its outcome stand only if the files were the pinned ones throughout.
func whilePinned(pins []pin, work func() error) error {
	before := make([]string, len(pins))
	for i, p := range pins {
		before[i] = p.stamp()
		if err := p.verify(); err != nil {
			return err
		}
	}
	outcome := work()
	for i, p := range pins {
		if err := p.verify(); err != nil {
			return err
		}
		if p.SHA256 != "" && p.stamp() != before[i] {
			return fmt.Errorf("%s, or a folder that holds it, changed while the hook ran; try again", p.Path)
		}
	}
	return outcome
}

func (p pin) verify() error {
	if digest(p.Path) != p.SHA256 {
		return fmt.Errorf("%s has changed since it was pinned; the user can review it, and run `causyne hooks pin`", p.Path)
	}
	return nil
}

// stamp differs after a change, even one that was taken back.
func (p pin) stamp() string {
	var times []int64
	for _, path := range p.Way {
		if info, err := os.Lstat(path); err == nil {
			times = append(times, changeTime(info))
		}
	}
	return fmt.Sprint(times)
}

// digest is empty for a folder, or where nothing is.
func digest(path string) string {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return ""
	}
	const unreadable = "unreadable"
	if !info.Mode().IsRegular() {
		return unreadable
	}
	file, err := os.Open(path)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return unreadable
	}
	return hex.EncodeToString(hash.Sum(nil))
}
