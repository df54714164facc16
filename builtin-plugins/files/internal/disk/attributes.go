//go:build linux || darwin

package disk

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes copies the extended attributes that it may, access lists among them on Linux.
func copyAttributes(to *os.File, from string) {
	buffer := make([]byte, 64<<10)
	n, err := unix.Llistxattr(from, buffer)
	if err != nil {
		return
	}
	for name := range strings.FieldsFuncSeq(string(buffer[:n]), func(r rune) bool { return r == 0 }) {
		if n, err := unix.Lgetxattr(from, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}
