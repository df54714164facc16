package shell

import "time"

const (
	// termGrace is how long a command gets between SIGTERM and SIGKILL.
	termGrace = 2 * time.Second
	// killGrace is how long it then gets to disappear.
	killGrace = 500 * time.Millisecond
	// memberPoll is how often its processes are looked for: only children can be waited for.
	memberPoll = 10 * time.Millisecond
)

// process is a shell that leads a session and a process group of its own.
type process struct {
	pid int
	// reaped is closed once the shell is gone and status is set.
	reaped chan struct{}
	status status
	// done is closed after that, once all that was printed before the exit has been relayed.
	done chan struct{}
}

// status is how a shell ended.
type status struct {
	text   string
	failed bool
}

func (p *process) hasExited() bool { return isClosed(p.done) }

// stop ends the shell and what it started, politely at first.
func (p *process) stop() {
	p.terminate()
	p.awaitEnd(termGrace)
	p.kill() // even if none was seen: a process can fork and exit between two looks
	p.awaitEnd(killGrace)
}

func (p *process) awaitEnd(limit time.Duration) {
	for deadline := time.Now().Add(limit); p.hasMembers() && time.Now().Before(deadline); {
		time.Sleep(memberPoll)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
