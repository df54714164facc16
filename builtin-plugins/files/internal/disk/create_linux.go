package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createFilled makes a file that gets its name only once it is whole, so a process
// killed meanwhile leaves nothing. It fails with [errors.ErrUnsupported] where it cannot.
func createFilled(path string, perm fs.FileMode, fill func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Dir(path), os.O_WRONLY|unix.O_TMPFILE, perm)
	if err != nil {
		return errors.ErrUnsupported
	}
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	// The first way needs /proc, and the second a recent kernel.
	fd := int(file.Fd())
	if unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", fd), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW) != nil &&
		unix.Linkat(fd, "", unix.AT_FDCWD, path, unix.AT_EMPTY_PATH) != nil {
		return errors.ErrUnsupported
	}
	return nil
}
