//go:build !linux

package disk

import (
	"errors"
	"io/fs"
	"os"
)

// createFilled needs nameless files, which only Linux has.
func createFilled(string, fs.FileMode, func(*os.File) error) error { return errors.ErrUnsupported }
