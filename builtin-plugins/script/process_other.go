//go:build !unix

package script

import (
	"errors"
	"os/exec"
)

func runAsGroup(*exec.Cmd) error {
	return errors.New("scripts need a jail, and this system has none: run Causyne under WSL 2")
}
