// Command anthropic serves the anthropic provider as a stand-alone plugin.
package main

import (
	"github.com/causyne/causyne/providers-plugins/anthropic"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(anthropic.Plugin()) }
