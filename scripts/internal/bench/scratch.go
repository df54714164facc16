package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A scratch is a home folder and a git repository that hold nothing of the user's.
type scratch struct{ root string }

func newScratch(ctx context.Context, parent string) (scratch, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return scratch{}, err
	}
	if inMemory(parent) {
		return scratch{}, fmt.Errorf("%s is held in memory, where syncing the journal is free: name a folder on a disk with -dir", parent)
	}
	root, err := os.MkdirTemp(parent, "causyne-bench-")
	if err != nil {
		return scratch{}, fmt.Errorf("%w: name another folder with -dir", err)
	}
	s := scratch{root}
	if err := s.fill(ctx); err != nil {
		return scratch{}, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s scratch) fill(ctx context.Context) error {
	if err := errors.Join(os.Mkdir(s.home(), 0o700), os.Mkdir(s.workspace(), 0o700)); err != nil {
		return err
	}
	if out, err := s.command(ctx, "git", "init", "--quiet").CombinedOutput(); err != nil {
		return fmt.Errorf("git init: %w\n%s", err, out)
	}
	return nil
}

func (s scratch) home() string      { return filepath.Join(s.root, "home") }
func (s scratch) workspace() string { return filepath.Join(s.root, "work") }
func (s scratch) remove() error     { return os.RemoveAll(s.root) }

// command runs in the workspace, with empty stdin and nothing of the caller's environment but PATH.
func (s scratch) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.workspace()
	cmd.Env = []string{"HOME=" + s.home(), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	// A stray child that holds an output pipe must not hang the benchmark.
	cmd.WaitDelay = 5 * time.Second
	return cmd
}
