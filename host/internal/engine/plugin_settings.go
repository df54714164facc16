package engine

import (
	"encoding/json"

	"github.com/causyne/causyne/host/internal/config"
	"github.com/causyne/causyne/host/internal/manifest"
)

// checkPluginSettings holds each plugin's settings to the schema in its manifest.
func checkPluginSettings(plugins []*manifest.Plugin, settings map[string]json.RawMessage) error {
	_, err := config.Settings{PluginSettings: settings}.CheckPlugins(plugins)
	return err
}
