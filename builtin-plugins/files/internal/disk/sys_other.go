//go:build !unix

package disk

import (
	"io/fs"
	"os"
)

const openSafely = 0

// hasOtherNames assumes so: a replacement here would also lose the file's access lists and streams.
func hasOtherNames(fs.FileInfo) bool { return true }

func checkWritable(string) error { return nil }

func copyOwner(*os.File, fs.FileInfo) error { return nil }
