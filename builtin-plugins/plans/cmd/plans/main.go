// Command plans serves the plans plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/plans"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(plans.Plugin()) }
