// Command replay serves the replay provider as a stand-alone plugin.
package main

import (
	"github.com/causyne/causyne/providers-plugins/replay"
	"github.com/causyne/causyne/sdk"
)

func main() { sdk.Serve(replay.Plugin()) }
