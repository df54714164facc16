// Package memory is the bundled plugin that keeps facts from one session to the next, and recalls those that bear on a task.
package memory

import "github.com/causyne/causyne/sdk"

// Settings are the user's.
type Settings struct {
	RecallTokens *int `json:"recallTokens,omitempty" jsonschema:"the most that recalled facts add to a turn; 400 by default"`
}

// Plugin returns the plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:         "memory",
		Version:      "1.0.0",
		Description:  "Remembers facts, for a workspace or for all, and recalls the relevant ones",
		Capabilities: []sdk.Capability{sdk.State, sdk.WorkspaceState},
		Settings:     Settings{},
		Tools:        []sdk.Tool{sdk.NewTool(toolInfo(), runTool)},
		Hooks:        []sdk.Hook{{Info: sdk.HookInfo{Event: sdk.TurnStart, IfState: []string{flagName, npmName}}, Run: new(recaller).recall}},
		Commands:     []sdk.Command{{Info: sdk.CommandInfo{Name: "memory", Description: "List, add, edit and forget remembered facts"}, Run: runCommand}},
	}
}
