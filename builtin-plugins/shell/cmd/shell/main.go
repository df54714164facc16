// Command shell serves the shell plugin as a stand-alone binary.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/shell"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(shell.Plugin()) }
