//go:build unix

package script

import (
	"os/exec"
	"syscall"
)

func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // fails only if the group is empty
	return cmd.Wait()
}
