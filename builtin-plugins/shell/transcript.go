package shell

import "io"

// transcript passes output on, and remembers just enough to add a line after it.
type transcript struct {
	to      io.Writer
	written bool
	midLine bool
}

func (t *transcript) Write(p []byte) (int, error) {
	if len(p) > 0 {
		t.written, t.midLine = true, p[len(p)-1] != '\n'
	}
	return t.to.Write(p)
}

func (t *transcript) isEmpty() bool { return !t.written }

// lastLine returns a note, set apart from the output that it follows.
func (t *transcript) lastLine(note string) string {
	if t.midLine {
		return "\n[" + note + "]"
	}
	return "[" + note + "]"
}
