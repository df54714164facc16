package main

import (
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func TestGuard(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{Setup: sdk.Setup{Settings: []byte(`{"except": [".env.example"]}`)}})
	for file, blocked := range map[string]bool{"app/.env": true, ".env.local": true, ".env.example": false, "env.go": false} {
		call := &sdk.ToolCall{Name: "fs_write", Arguments: []byte(`{"path": "` + file + `"}`)}
		if answer, err := p.Hook(sdk.HookEvent{Name: sdk.PreToolUse, Call: call}); err != nil || answer.Block != blocked {
			t.Errorf("%s: got %+v, %v", file, answer, err)
		}
	}
}
