package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// maxFirstLine is as much of a script as the kernel looks at.
const maxFirstLine = 256

// runner runs programs, several at a time.
type runner struct {
	through, env []string

	mu      sync.Mutex
	running int
}

// run waits for a program, and ends all that it started. An exit status but 0 is an [*exec.ExitError].
func (r *runner) run(ctx context.Context, argv []string, input []byte, stdout, stderr io.Writer) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return explainMissing(argv[0], err)
	}
	if err := checkFirstLine(program); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	argv = slices.Concat(r.through, argv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.WaitDelay = r.env, bytes.NewReader(input), drainTime

	out, err := newRelay(ctx, stdout, stop)
	if err != nil {
		return err
	}
	errs, err := newRelay(ctx, stderr, stop)
	if err == nil {
		cmd.Stdout, cmd.Stderr = out.far, errs.far
		err = r.supervise(cmd)
		errs.finish()
	}
	out.finish()
	switch {
	case errors.Is(context.Cause(ctx), errFlood):
		return errFlood
	case errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left its input unread
		return nil
	}
	return err
}

// supervise kills the program's group after it. What has left the group cannot
// be told from another call's, so it is killed once no call runs.
func (r *runner) supervise(cmd *exec.Cmd) error {
	r.mu.Lock()
	r.running++
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.running--; r.running == 0 {
			endOrphans()
		}
	}()
	return runAsGroup(cmd)
}

func explainMissing(program string, err error) error {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not on PATH; install it", program)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist, or its jail cannot see it", program)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s is not executable; run chmod +x on it, or name its interpreter before it", program)
	}
	return err
}

// checkFirstLine says why a script cannot start. The system's own words for that blame a file that is there.
func checkFirstLine(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return nil //nolint:nilerr // a program may be executable and not readable
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, maxFirstLine)) // what cannot be read is left to the system
	line, _, _ := strings.Cut(string(start), "\n")
	interpreter, scripted := strings.CutPrefix(line, "#!")
	switch words := strings.Fields(interpreter); {
	case !scripted && bytes.IndexByte(start, 0) >= 0:
	case !scripted || len(words) == 0:
		return fmt.Errorf("%s must start with a line such as #!/bin/sh, and with no byte-order mark", program)
	case strings.HasSuffix(line, "\r"):
		return fmt.Errorf("%s has Windows line ends; save it with LF", program)
	default:
		if _, err := os.Stat(words[0]); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the interpreter of %s: %w", program, explainMissing(words[0], err))
		}
	}
	return nil
}
