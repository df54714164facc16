package config

import (
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Hook is a program that checks tool calls.
type Hook struct {
	Name, Event string
	// Tools is empty for every tool.
	Tools                 Patterns
	Command, Capabilities []string
	// Timeout is zero for the default.
	Timeout time.Duration
	Enabled bool
}

func hooks(target *[]Hook) shape {
	return shape{schema: &jsonschema.Schema{Type: "array"}, entry: new(hook(&Hook{Enabled: true})), read: func(m member) error {
		if string(m.json()) == "{}" {
			return nil
		}
		elements, err := m.elements()
		for _, element := range elements {
			h := Hook{Enabled: true}
			if err := hook(&h).read(element); err != nil {
				return err
			}
			if h.Enabled { // a guard never vanishes silently
				return element.fault(`this version of causyne cannot enforce hooks; remove it, or give it "enabled": false, to run without`)
			}
			*target = append(*target, h)
		}
		return err
	}}
}

func hook(h *Hook) shape {
	var tool string
	return object(
		key{name: "name", about: "What messages call it.", shape: scalar(&h.Name, text())},
		key{name: "event", about: "When it runs.", shape: scalar(&h.Event, oneOf("an event", "PreToolUse", "PostToolUse"))},
		key{name: "tools", about: "The tools that it checks. By default all.", shape: list(&h.Tools, guardedTools)},
		key{name: "tool", about: "One tool that it checks.", shape: scalar(&tool, text()).then(func(m member) error {
			tools, err := guardedTools(m, []string{tool})
			h.Tools = append(h.Tools, tools...)
			return err
		})},
		key{name: "command", about: "The program and its arguments. No shell reads them.", shape: list(&h.Command, words)},
		key{name: "capabilities", about: "What its jail allows.", shape: list(&h.Capabilities, words)},
		key{name: "timeoutMs", about: "Its deadline.", shape: scalar(&h.Timeout, duration())},
		key{name: "enabled", about: "Whether it runs.", shape: scalar(&h.Enabled, boolean())},
	)
}
