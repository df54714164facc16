//go:build !linux && !darwin

package disk

import "os"

func copyAttributes(*os.File, string) {}
