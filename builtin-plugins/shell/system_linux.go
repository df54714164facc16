package shell

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const fionread = unix.TIOCINQ

// forbidInspection makes this process non-dumpable. Commands share its user and
// its jail, and could otherwise trace it, or take its connection to the host.
func forbidInspection() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// liveGroups returns the process groups of a session, less those that hold only
// zombies. It lists nothing unless /proc shows this process's own pid namespace.
func liveGroups(session int) (groups map[int]bool, listed bool) {
	self, _ := os.Readlink("/proc/self")
	entries, err := os.ReadDir("/proc")
	if err != nil || self != strconv.Itoa(os.Getpid()) {
		return nil, false
	}
	groups = map[int]bool{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if sid, err := unix.Getsid(pid); err != nil || sid != session || isZombie(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			groups[group] = true
		}
	}
	return groups, true
}

func isZombie(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	// A process whose first thread alone has exited shows as a zombie too.
	return bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
}
