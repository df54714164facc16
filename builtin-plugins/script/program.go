package script

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
)

// maxFirstLine is as much of a script as the kernel looks at.
const maxFirstLine = 256

// checkProgram says why a program cannot start, where that can be known beforehand.
func checkProgram(name string) error {
	program, err := exec.LookPath(name)
	if err != nil {
		return explainMissing(name, err)
	}
	return checkFirstLine(program)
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

// checkFirstLine is for scripts, where the system's own words blame a file that is there.
func checkFirstLine(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return nil // a program may be executable and not readable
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
