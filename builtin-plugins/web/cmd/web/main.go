// Command web serves the web plugin as a binary of its own.
package main

import (
	"github.com/causyne/causyne/builtin-plugins/web"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(web.Plugin()) }
