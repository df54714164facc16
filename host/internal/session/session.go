// Package session keeps a conversation in a journal that survives a crash.
package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/jsonl"
)

// formatVersion is that of each record. Version 1 is the npm package's.
const formatVersion = 2

// The types of record.
const (
	created  = "session.created"
	appended = "messages.appended"
)

type record struct {
	Version int    `json:"version"`
	Type    string `json:"type"`
	// At is in epoch milliseconds.
	At       int64                  `json:"at"`
	Session  *header                `json:"session,omitempty"`
	Messages []conversation.Message `json:"messages,omitempty"`
}

type header struct {
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
}

// Session is an open journal. Only one process has it open at a time.
type Session struct {
	ID string
	// Dir holds what belongs to the session besides its journal.
	Dir string

	messages []conversation.Message
	lock     *flock.Flock
	journal  *jsonl.Writer
	// listed is set once the journal's name is on disk.
	listed bool
}

// Messages is the conversation so far. The caller must not change it.
func (s *Session) Messages() []conversation.Message { return s.messages }

// Append adds a message. It then survives the end of this process.
func (s *Session) Append(message conversation.Message) error {
	if err := s.write(record{Type: appended, Messages: []conversation.Message{message}}); err != nil {
		return err
	}
	s.messages = append(s.messages, message)
	return nil
}

// Sync makes all that was appended survive a loss of power.
func (s *Session) Sync() error {
	if err := s.journal.Sync(); err != nil {
		return fmt.Errorf("saving the session: %w", err)
	}
	if !s.listed {
		s.listed = true
		// Not every system can sync a folder.
		if dir, err := os.Open(filepath.Dir(s.Dir)); err == nil {
			_, _ = dir.Sync(), dir.Close()
		}
	}
	return nil
}

// Close lets another process open the session.
func (s *Session) Close() error { return errors.Join(s.journal.Close(), s.lock.Close()) }

func (s *Session) write(r record) error {
	r.Version, r.At = formatVersion, time.Now().UnixMilli()
	if err := s.journal.Append(r); err != nil {
		return fmt.Errorf("saving the session: %w", err)
	}
	return nil
}

// open locks a session, and reads its journal if it has one.
func open(dir, workspace string) (*Session, error) {
	s := &Session{ID: filepath.Base(dir), Dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("session %s is open in another causyne; wait for it to end, or start a new session", s.ID)
	}
	if err := s.load(workspace); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

func (s *Session) load(workspace string) error {
	path := s.Dir + extension
	size, err := jsonl.Read(path, s.project)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("session %s cannot be read, and was left as it is: %w", s.ID, err)
	}
	if s.journal, err = jsonl.Resume(path, size); err != nil {
		return err
	}
	if size > 0 {
		return nil
	}
	if err := s.write(record{Type: created, Session: &header{ID: s.ID, Workspace: workspace}}); err != nil {
		return errors.Join(err, s.journal.Close())
	}
	return nil
}

func (s *Session) project(r record) error {
	if r.Version != formatVersion || r.Type != created && r.Type != appended {
		return fmt.Errorf("this causyne does not know the record %q of version %d; a newer one may", r.Type, r.Version)
	}
	s.messages = append(s.messages, r.Messages...)
	return nil
}
