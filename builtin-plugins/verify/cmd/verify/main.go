// Command verify serves the verify plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/verify"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(verify.Plugin()) }
