// Wordcount is a plugin with one tool.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/causyne/causyne/sdk"
)

type input struct {
	Path string `json:"path" jsonschema:"a file in the workspace"`
}

func count(_ context.Context, _ *sdk.Call, in input) (sdk.Result, error) {
	text, err := os.ReadFile(in.Path)
	return sdk.Textf("%d words", len(strings.Fields(string(text)))), err
}

var plugin = sdk.Plugin{
	Name: "wordcount", Version: "1.0.0", Description: "Counts words",
	Capabilities: []sdk.Capability{sdk.WorkspaceRead},
	Tools:        []sdk.Tool{sdk.NewTool(sdk.ToolInfo{Name: "count", Description: "Count the words in a file."}, count)},
}

func main() { sdk.Serve(plugin) }
