package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxOutput is the most that a program may print on one stream. It is then killed.
	maxOutput = 16 << 20
	// maxKept is how much of the end of a stream goes into an error, or a hook's answer.
	maxKept = 4000
	// drainTime is how long a silent stray can keep a finished program's pipes open.
	drainTime = time.Second
)

var errFlood = fmt.Errorf("it printed more than %d MiB, and was killed", maxOutput>>20)

// relay copies one of a program's streams. With the pipes of package exec, the
// wait for a program would also be a wait for its children.
type relay struct {
	ctx       context.Context
	near, far *os.File
	finishing atomic.Bool
	done      chan struct{}
}

func newRelay(ctx context.Context, to io.Writer, stop context.CancelCauseFunc) (*relay, error) {
	near, far, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{ctx: ctx, near: near, far: far, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		// A failed write means that the call is over, and its context ends the program.
		if n, _ := io.Copy(to, io.LimitReader(r, maxOutput+1)); n > maxOutput {
			stop(errFlood)
		}
	}()
	return r, nil
}

// Read renews the deadline, so that a slow reader loses nothing that is in the pipe.
func (r *relay) Read(p []byte) (int, error) {
	if r.finishing.Load() && r.ctx.Err() == nil {
		r.allowDrain()
	}
	return r.near.Read(p)
}

func (r *relay) allowDrain() { _ = r.near.SetReadDeadline(time.Now().Add(drainTime)) }

// finish waits for the rest of the output of a program that has ended.
func (r *relay) finish() {
	defer r.near.Close()
	_ = r.far.Close() // this process wrote nothing
	r.finishing.Store(true)
	r.allowDrain()
	<-r.done
}

// tail keeps the last [maxKept] bytes that are written to it.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if over := len(t.kept) - maxKept; over > 0 {
		t.kept, t.cut = t.kept[over:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	if t.cut {
		return "…" + strings.TrimSpace(string(t.kept))
	}
	return strings.TrimSpace(string(t.kept))
}
