// Command responses serves the openai-responses provider as a stand-alone plugin.
package main

import (
	"github.com/causyne/causyne/providers-plugins/responses"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(responses.Plugin()) }
