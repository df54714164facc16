// Command openai serves the openai provider as a stand-alone plugin.
package main

import (
	"github.com/causyne/causyne/providers-plugins/openai"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(openai.Plugin()) }
