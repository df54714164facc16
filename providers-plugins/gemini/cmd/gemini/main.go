// Command gemini serves the gemini provider as a stand-alone plugin.
package main

import (
	"github.com/causyne/causyne/providers-plugins/gemini"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(gemini.Plugin()) }
