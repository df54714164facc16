package engine

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/causyne/causyne/host/internal/manifest"
)

// checkPluginSettings holds each plugin's settings to the schema in its manifest.
func checkPluginSettings(plugins []*manifest.Plugin, settings map[string]json.RawMessage) error {
	for _, plugin := range plugins {
		if given, ok := settings[plugin.Name]; ok {
			if err := validate(plugin.Settings, given); err != nil {
				return fmt.Errorf("pluginSettings.%s: %w", plugin.Name, err)
			}
		}
	}
	return nil
}

func validate(schemaText, given json.RawMessage) error {
	if len(schemaText) == 0 {
		schemaText = json.RawMessage(`{"type": "object", "additionalProperties": false}`)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(schemaText, &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var instance any
	if err := json.Unmarshal(given, &instance); err != nil {
		return err
	}
	return resolved.Validate(instance)
}
