// Command script serves the script plugin as a stand-alone binary.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/script"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(script.Plugin()) }
