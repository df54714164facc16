// Package textfile reads small text files as editors save them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize bounds a file.
const MaxSize = 1 << 20

// openFlags keep a named pipe from blocking the open.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

// Read returns a regular file's text as UTF-8, without a byte-order mark.
// A link that leads nowhere is not [Absent]: the user meant there to be a file.
func Read(path string) (string, error) {
	text, err := read(os.OpenFile(path, openFlags, 0))
	if Absent(err) {
		if target, err := os.Readlink(path); err == nil {
			return "", fmt.Errorf("%s is a link to %s, which does not exist", path, target)
		}
	}
	return text, err
}

// ReadIn is [Read] for a file in a folder that the user does not vouch for: no link can lead out of dir.
func ReadIn(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return read(root.OpenFile(name, openFlags, 0))
}

// Absent reports whether err says that there is no such file.
func Absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func read(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", file.Name())
	case info.Size() > MaxSize:
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB", file.Name())
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxSize))
	return Decode(data), err
}

// Decode reads UTF-8, or UTF-16 with a byte-order mark. Invalid bytes become U+FFFD.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // these decoders replace, and do not fail
	// After a UTF-8 mark, the bytes are passed on unchecked.
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
