//go:build unix && !linux

package shell

// fionread is FIONREAD on macOS and the BSDs, which x/sys/unix does not export.
const fionread = 0x4004667f

// forbidInspection has nothing to do: on macOS, tracing a process takes a privilege that commands lack.
func forbidInspection() error { return nil }

// liveGroups cannot list a session here, so only the shell's own group is signalled.
func liveGroups(int) (groups map[int]bool, listed bool) { return nil, false }
