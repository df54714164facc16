package sdk

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// SchemaVersion is the version of plugin.json that this package writes.
const SchemaVersion = 2

// Capability is one thing that a jail allows. Besides the constants there are
// "network:HOST", "read:PATH" and "env:NAME".
type Capability string

// The capabilities that take no argument.
const (
	// WorkspaceRead reads the workspace, and the paths that the user granted.
	WorkspaceRead Capability = "workspace:read"
	// WorkspaceWrite also changes them.
	WorkspaceWrite Capability = "workspace:write"
	// Subprocess starts other programs, in the same jail.
	Subprocess Capability = "subprocess"
	// Toolchains gives the user's compilers and runtimes, build caches, and environment less its secrets.
	Toolchains Capability = "toolchains"
	// Network reaches public hosts, each after approval, and the hosts that the user granted.
	Network Capability = "network"
	// State gives [Setup.StateDir].
	State Capability = "state"
	// SessionState gives [Setup.SessionDir].
	SessionState Capability = "state:session"
)

// Manifest is the content of plugin.json: all that the host knows of a plugin without running it.
type Manifest struct {
	SchemaVersion int             `json:"schemaVersion"`
	Name          string          `json:"name"`
	Version       string          `json:"version"`
	Description   string          `json:"description"`
	Capabilities  []Capability    `json:"capabilities,omitempty"`
	Tools         []ToolInfo      `json:"tools,omitempty"`
	Providers     []ProviderInfo  `json:"providers,omitempty"`
	Hooks         []HookInfo      `json:"hooks,omitempty"`
	Commands      []CommandInfo   `json:"commands,omitempty"`
	Settings      json.RawMessage `json:"settings,omitempty"`
}

// ToolInfo describes a tool.
type ToolInfo struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is a JSON Schema. If it is empty, it is inferred from the tool's function.
	Parameters json.RawMessage `json:"parameters"`
	// Capabilities, unless nil, replace the plugin's for this tool.
	Capabilities []Capability `json:"capabilities,omitzero"`
	// Roles tells the host what arguments mean, by their names. A role can make
	// the gate stricter, and never more lenient.
	Roles map[string]ArgumentRole `json:"roles,omitempty"`
	// TimeoutMs replaces the user's toolTimeout.
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
	// GraceMs is the time, at most a minute, that a cancelled call gets to give a last result.
	GraceMs int64 `json:"graceMs,omitempty"`
	// Resident tools of bundled plugins are in every request; all others load on demand.
	Resident bool `json:"resident,omitempty"`
}

// ArgumentRole is the meaning of an argument to the host.
type ArgumentRole string

// The roles of arguments.
const (
	// CommandArgument is a shell command, which the host parses and classes.
	CommandArgument ArgumentRole = "command"
	// PathArgument is a path that the call acts on, shown to the user.
	PathArgument ArgumentRole = "path"
	// TimeoutArgument is a [Duration] that replaces the call's deadline.
	TimeoutArgument ArgumentRole = "timeout"
	// DestructiveArgument is a boolean that makes the call dangerous when true.
	DestructiveArgument ArgumentRole = "destructive"
)

// ProviderInfo describes a model protocol.
type ProviderInfo struct {
	// Name is what an endpoint's "provider" setting holds.
	Name string `json:"name"`
	// Auth says how the host adds the key.
	Auth Auth `json:"auth,omitzero"`
	// Offline providers have no endpoint to reach, and need no "url".
	Offline bool `json:"offline,omitempty"`
	// Scripted providers are no real model, and the host labels them so.
	Scripted bool `json:"scripted,omitempty"`
	// Presets are the vendors and local servers that are known to speak the protocol.
	Presets []Preset `json:"presets,omitempty"`
}

// Auth names the request header that carries a key, and the text before the key.
type Auth struct {
	Header string `json:"header"`
	Prefix string `json:"prefix,omitempty"`
}

// HookInfo subscribes to an event.
type HookInfo struct {
	Event HookEventName `json:"event"`
	// Tools limits the tool events to these names. Empty means all.
	Tools []string `json:"tools,omitempty"`
}

// CommandInfo describes a slash command.
type CommandInfo struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Manifest derives the plugin's manifest from its code.
func (p Plugin) Manifest() (Manifest, error) {
	m := Manifest{
		SchemaVersion: SchemaVersion,
		Name:          p.Name,
		Version:       p.Version,
		Description:   p.Description,
		Capabilities:  p.Capabilities,
	}
	for _, tool := range p.Tools {
		info, err := tool.describe()
		if err != nil {
			return Manifest{}, err
		}
		m.Tools = append(m.Tools, info)
	}
	for _, protocol := range p.Providers {
		m.Providers = append(m.Providers, protocol.Info)
	}
	for _, hook := range p.Hooks {
		m.Hooks = append(m.Hooks, hook.Info)
	}
	for _, command := range p.Commands {
		m.Commands = append(m.Commands, command.Info)
	}
	if p.Settings != nil {
		var err error
		if m.Settings, err = schemaOf(reflect.TypeOf(p.Settings)); err != nil {
			return Manifest{}, fmt.Errorf("settings of plugin %s: %w", p.Name, err)
		}
	}
	return m, nil
}
