// Envguard is a plugin with one hook and a setting. It refuses to let the file tools change .env files.
package main

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
)

type settings struct {
	Except []string `json:"except,omitempty" jsonschema:"names of files that may be changed, such as .env.example"`
}

// guard may simply return an error: at PreToolUse that denies the call too.
func guard(_ context.Context, event sdk.HookEvent) (sdk.HookAnswer, error) {
	var s settings
	if len(event.Settings) > 0 {
		if err := json.Unmarshal(event.Settings, &s); err != nil {
			return sdk.HookAnswer{}, err
		}
	}
	var in struct{ Path string }
	if err := json.Unmarshal(event.Call.Arguments, &in); err != nil {
		return sdk.HookAnswer{}, err
	}
	if name := path.Base(in.Path); strings.HasPrefix(name, ".env") && !slices.Contains(s.Except, name) {
		return sdk.HookAnswer{Block: true, Text: name + " is the user's to edit; tell them what to put there"}, nil
	}
	return sdk.HookAnswer{}, nil
}

var plugin = sdk.Plugin{
	Name: "envguard", Version: "1.0.0", Description: "Keeps the file tools from changing .env files",
	Settings: settings{},
	Hooks:    []sdk.Hook{{Info: sdk.HookInfo{Event: sdk.PreToolUse, Tools: []string{"fs_write", "fs_edit", "fs_delete"}}, Run: guard}},
}

func main() { sdk.Serve(plugin) }
