package shell_test

import (
	"fmt"
	"testing"
)

// peakMemory is the most that the plugin's process has held, in KiB.
func (s session) peakMemory() (kib int) {
	s.t.Helper()
	_, err := fmt.Sscanf(s.mustRun("grep VmHWM /proc/$PPID/status"), "VmHWM: %d", &kib)
	check(s.t, err)
	return kib
}

func TestOutputPassesThroughInConstantMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it goes through many megabytes")
	}
	const size = 200 << 20
	s := start(t)
	before := s.peakMemory()
	command := fmt.Sprintf("head -c %d /dev/zero", size)
	if got := len(s.mustRun(command)); got != size {
		t.Errorf("got %d bytes, want %d", got, size)
	}
	s.readAll(s.background(command))
	after := s.peakMemory()
	t.Logf("peak memory went from %d to %d KiB", before, after)
	if grown := (after - before) << 10; grown > size/2 {
		t.Errorf("the plugin grew by %d bytes", grown)
	}
}

func TestCancellingReachesAChildInAGroupOfItsOwn(t *testing.T) {
	s := start(t)
	waitUntilGone := s.watch("alive")
	got := s.interrupt("timeout 300 sh -c 'exec 3>alive; echo ready; exec sleep 300'; echo not reached")
	expect(t, got, "ready\n[killed by SIGTERM]", true)
	waitUntilGone()
}
