// Command files serves the files plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/files"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(files.Plugin()) }
