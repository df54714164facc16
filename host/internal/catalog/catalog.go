// Package catalog knows the tools of a session: which exist, which the model may
// call, and which it is shown. It reads manifests, and launches nothing.
package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/causyne/causyne/host/internal/approval"
	"github.com/causyne/causyne/host/internal/config"
	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/host/internal/mode"
	"github.com/causyne/causyne/sdk"
)

// Tool is a tool that the model may call.
type Tool struct {
	sdk.ToolInfo
	// Plugin runs the tool, in a jail that allows Granted. It is nil for a tool of the host's own.
	Plugin  *manifest.Plugin
	Granted manifest.Capabilities
	// Native runs a tool of the host's own, on valid arguments.
	Native func(arguments []byte) conversation.Result
	// Class is the least that a call has.
	Class mode.Class

	schema schema
}

// Catalog is fixed for a session.
type Catalog struct {
	// tools are sorted by name.
	tools []*Tool
	// withheld says why each other tool cannot be called.
	withheld map[string]string
}

// New lists the plugins' tools that the settings and the mode leave. The
// warnings tell of rules that name no tool, since a misspelt denial denies nothing.
func New(plugins []*manifest.Plugin, settings config.Settings) (*Catalog, []string) {
	c := &Catalog{withheld: map[string]string{}}
	for _, plugin := range plugins {
		for _, info := range plugin.Tools {
			granted := plugin.Of(info)
			c.add(&Tool{ToolInfo: info, Plugin: plugin, Granted: granted, Class: approval.ClassOf(granted)}, settings)
		}
	}
	c.add(c.searchTool(), settings)

	var warnings []string
	for _, name := range slices.Concat(settings.DeniedTools, slices.Concat(settings.AllowedTools...)) {
		if !c.Knows(name) && !strings.ContainsAny(name, "*?[") {
			warnings = append(warnings, fmt.Sprintf("the settings name the tool %q, and there is none of that name", name))
		}
	}
	return c, warnings
}

func (c *Catalog) add(tool *Tool, settings config.Settings) {
	switch {
	case !settings.Offers(tool.Name):
		c.withheld[tool.Name] = "the user's settings (allowedTools, deniedTools) deny it"
	case settings.Mode.Verdict(tool.Class) == mode.Hide:
		c.withheld[tool.Name] = "this session is in read-only mode"
	default:
		var compact bytes.Buffer
		if json.Compact(&compact, tool.Parameters) == nil {
			tool.Parameters = compact.Bytes()
		}
		at, _ := slices.BinarySearchFunc(c.tools, tool.Name, func(t *Tool, name string) int { return cmp.Compare(t.Name, name) })
		c.tools = slices.Insert(c.tools, at, tool)
	}
}

// Knows reports whether a tool exists, even if it cannot be called.
func (c *Catalog) Knows(name string) bool {
	_, err := c.Find(name)
	return err == nil || c.withheld[name] != ""
}

// Find returns a tool that the model may call, loaded or not. Its error is for the model.
func (c *Catalog) Find(name string) (*Tool, error) {
	if i := slices.IndexFunc(c.tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return c.tools[i], nil
	}
	if reason := c.withheld[name]; reason != "" {
		return nil, fmt.Errorf("%s is not available: %s", name, reason)
	}
	return nil, fmt.Errorf("unknown tool %.80q; the tools are: %s", name, names(c.tools))
}

// Offered is what the next request shows: the resident tools, and those that the
// conversation has called or searched for. A resumed session therefore has the same.
func (c *Catalog) Offered(messages []conversation.Message) []conversation.Definition {
	loaded := map[string]bool{}
	for _, message := range messages {
		for _, part := range message.Parts {
			if result := part.Result; result != nil {
				loaded[result.Name] = true
				for _, name := range result.Loads {
					loaded[name] = true
				}
			}
		}
	}
	// With no way to search, a deferred tool could not be found.
	_, unsearchable := c.withheld[searchName]
	var offered []conversation.Definition
	for _, tool := range c.tools {
		if tool.Resident || loaded[tool.Name] || unsearchable {
			offered = append(offered, conversation.Definition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	return offered
}

func names(tools []*Tool) string {
	list := make([]string, len(tools))
	for i, tool := range tools {
		list[i] = tool.Name
	}
	return cmp.Or(strings.Join(list, ", "), "none")
}
