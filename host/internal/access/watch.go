package access

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/causyne/causyne/host/internal/jail"
	"github.com/causyne/causyne/sdk"
)

// Watch notices what a running jail cannot: that a guard has come off, or that a
// path which its back end cannot protect has changed.
type Watch struct {
	// guards maps a path to what was there at launch, or to nil.
	guards map[string]fs.FileInfo
	// pinned files keep their inode numbers from being used again by a replacement.
	pinned []io.Closer

	mu sync.Mutex
	// unprotected maps a path to a digest of what is at and below it.
	unprotected map[string][sha256.Size]byte
}

func newWatch(watched []string, rules sdk.Paths, j *jail.Jail) *Watch {
	w := &Watch{guards: map[string]fs.FileInfo{}, unprotected: map[string][sha256.Size]byte{}}
	for _, path := range watched {
		info, _ := os.Lstat(path) // nil for a path that is absent
		protected := rules.Access(path) == sdk.Protected
		switch {
		case protected && !j.Protects(info != nil && info.Mode()&fs.ModeSymlink != 0):
			w.unprotected[path] = digest(path)
		case !protected || j.Mounts():
			w.guards[path] = info
			if file, err := pin(path); err == nil {
				w.pinned = append(w.pinned, file)
			}
		}
	}
	return w
}

// Outdated returns a guarded path that has appeared or been replaced since the jail
// was planned, or "". A rename from outside takes a mount off its path.
func (w *Watch) Outdated() string {
	for path, before := range w.guards {
		now, _ := os.Lstat(path)
		if now != nil && (before == nil || !os.SameFile(before, now)) || now == nil && before != nil {
			return path
		}
	}
	return ""
}

// Changed lists the unprotected paths that have changed since it was last called.
func (w *Watch) Changed() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var changed []string
	for _, path := range slices.Sorted(maps.Keys(w.unprotected)) {
		if now := digest(path); now != w.unprotected[path] {
			w.unprotected[path] = now
			changed = append(changed, path)
		}
	}
	return changed
}

// Close releases the watched files.
func (w *Watch) Close() {
	for _, file := range w.pinned {
		_ = file.Close() // nothing was written
	}
}

// digest sums the names, modes and change times at and below path. No program can set a change time back.
func digest(path string) [sha256.Size]byte {
	sum := sha256.New()
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil {
			fmt.Fprintln(sum, name, err)
		} else {
			fmt.Fprintln(sum, name, info.Mode(), info.Size(), changeTime(info))
		}
		return nil
	})
	return [sha256.Size]byte(sum.Sum(nil))
}
