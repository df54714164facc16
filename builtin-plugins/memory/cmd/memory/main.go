// Command memory serves the memory plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/memory"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(memory.Plugin()) }
