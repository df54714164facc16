// Command interact serves the interact plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/interact"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(interact.Plugin()) }
