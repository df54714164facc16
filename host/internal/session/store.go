package session

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const extension = ".jsonl"

// ErrNotFound is a request for a session that this workspace does not have.
var ErrNotFound = errors.New("no such session")

// Store holds the sessions of one workspace.
type Store struct {
	// Home is Causyne's.
	Home      string
	Workspace string
}

// Key names the workspace's folders in the home.
func (s Store) Key() string {
	sum := sha256.Sum256([]byte(s.Workspace))
	return hex.EncodeToString(sum[:8])
}

func (s Store) dir() string { return filepath.Join(s.Home, "sessions", s.Key()) }

// Create starts a session.
func (s Store) Create() (*Session, error) {
	id := time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
	return open(filepath.Join(s.dir(), id), s.Workspace)
}

// Resume opens the session with that id.
func (s Store) Resume(id string) (*Session, error) {
	dir := filepath.Join(s.dir(), id)
	if _, err := os.Stat(dir + extension); err != nil || filepath.Base(id) != id {
		return nil, fmt.Errorf("%w in %s: %q; a session resumes in the folder that it was started in", ErrNotFound, s.Workspace, id)
	}
	return open(dir, s.Workspace)
}

// Continue opens the session that was last written to.
func (s Store) Continue() (*Session, error) {
	entries, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var latest string
	var latestTime time.Time
	for _, entry := range entries {
		id, isJournal := strings.CutSuffix(entry.Name(), extension)
		if !isJournal {
			continue
		}
		if info, err := entry.Info(); err == nil && !info.ModTime().Before(latestTime) {
			latest, latestTime = id, info.ModTime()
		}
	}
	if latest == "" {
		return nil, fmt.Errorf("%w: none was started in %s, so run without --continue", ErrNotFound, s.Workspace)
	}
	return s.Resume(latest)
}
