// Command mcp serves the mcp plugin as a stand-alone binary.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/mcp"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(mcp.Plugin()) }
