// Command browser serves the browser plugin as a binary of its own.
package main

import (
	browser "github.com/causyne/causyne/browser-plugin"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(browser.Plugin()) }
