package shell

import (
	"io"
	"testing"

	"golang.org/x/sys/unix"
)

// This test starts the command itself: from outside, root cannot tell that a process is not dumpable.
func TestStartingACommandMakesTheProcessNonDumpable(t *testing.T) {
	t.Cleanup(func() {
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err != nil {
			t.Error(err)
		}
	})
	p, err := start(command{script: "true", dir: t.TempDir()}, io.Discard, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	<-p.done
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); dumpable != 0 || err != nil {
		t.Errorf("dumpable is %d (%v), want 0", dumpable, err)
	}
}
