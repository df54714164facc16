package config

import (
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/mode"
	"github.com/causyne/causyne/sdk"
)

// set applies one key of a layer.
func (s *Settings) set(m member) error {
	if string(m.json()) == "null" {
		return nil
	}
	switch m.name {
	case "$schema":
		return nil
	case "schemaVersion":
		if string(m.json()) != "1" {
			return m.fault("this version of causyne reads version 1; upgrade it")
		}
		return nil
	case "model":
		return s.setModel(m)
	case "mode":
		return setLimit(s, m, &s.Mode, func(value *mode.Mode) error { return m.decode(value) })
	case "maxSteps":
		return setLimit(s, m, &s.MaxSteps, m.count)
	case "maxAttempts":
		return setLimit(s, m, &s.MaxAttempts, m.count)
	case "toolTimeout":
		return setLimit(s, m, &s.ToolTimeout, m.duration)
	case "toolTimeoutLimit":
		return setLimit(s, m, &s.ToolTimeoutLimit, m.duration)
	case "allowedTools":
		s.AllowedTools = append(s.AllowedTools, nil)
		return addPatterns(m, &s.AllowedTools[len(s.AllowedTools)-1])
	case "deniedTools":
		return addPatterns(m, &s.DeniedTools)
	case "envRefuse":
		return addPatterns(m, &s.EnvRefuse)
	case "denyRead":
		return addPaths(m, &s.DenyRead)
	}
	if !m.file.trusted {
		s.warn(m, "ignored: a project's settings can only pick a model, and tighten limits and deny lists")
		return nil
	}
	return s.setTrusted(m)
}

// setTrusted applies a key that a project may not set.
func (s *Settings) setTrusted(m member) error {
	switch m.name {
	case "providers":
		return m.each(s.setEndpoint)
	case "pluginSettings":
		return m.each(func(plugin member) error {
			s.PluginSettings[plugin.name] = merge(s.PluginSettings[plugin.name], plugin.json())
			return nil
		})
	case "allowNet":
		return s.addHosts(m)
	case "allowRead":
		return addPaths(m, &s.AllowRead)
	case "allowWrite":
		return addPaths(m, &s.AllowWrite)
	case "envAllow":
		return addPatterns(m, &s.EnvAllow)
	case "retryBase":
		return m.duration(&s.RetryBase)
	case "retryMax":
		return m.duration(&s.RetryMax)
	case "hooks", "tokenBudget":
		// A guard never vanishes silently.
		if text := string(m.json()); text != "[]" && text != "{}" {
			return m.fault("this version of causyne cannot enforce it; remove it to run without")
		}
	default:
		s.warn(m, "ignored: this version of causyne has no such setting")
	}
	return nil
}

// setModel keeps the user's model if a project names one that the user has no endpoint for.
func (s *Settings) setModel(m member) error {
	chosen := Settings{Endpoints: s.Endpoints}
	if err := m.decode(&chosen.Model); err != nil {
		return err
	}
	if _, err := chosen.Choice(); err != nil && !m.file.trusted {
		s.warn(m, "ignored: a project can only pick ENDPOINT/MODEL with one of your endpoints")
		return nil
	}
	s.Model = chosen.Model
	return nil
}

func (s *Settings) setEndpoint(m member) error {
	if m.name == "" || strings.Contains(m.name, "/") {
		return m.fault("an endpoint needs a name without a slash, since a model is named as ENDPOINT/MODEL")
	}
	endpoint := s.Endpoints[m.name]
	err := m.each(func(field member) error {
		if string(field.json()) == "null" {
			return nil
		}
		switch field.name {
		case "provider":
			return field.decode(&endpoint.Provider)
		case "url":
			return field.decode(&endpoint.URL)
		case "apiKeyEnv":
			return field.decode(&endpoint.APIKeyEnv)
		case "contextWindow":
			err := field.decode(&endpoint.ContextWindow)
			if err == nil && endpoint.ContextWindow < 0 {
				err = field.fault("it must not be negative")
			}
			return err
		case "stallTimeout":
			return field.duration(&endpoint.StallTimeout)
		case "options":
			endpoint.Options = merge(endpoint.Options, field.json())
		default:
			s.warn(field, "ignored: an endpoint has no such setting")
		}
		return nil
	})
	if err == nil && endpoint.Provider == "" {
		err = m.fault(`it needs a "provider", such as "openai"`)
	}
	s.Endpoints[m.name] = endpoint
	return err
}

// setLimit applies a value of which less is safer. A project may only lower it.
func setLimit[T ~int | ~int64](s *Settings, m member, limit *T, read func(*T) error) error {
	var value T
	if err := read(&value); err != nil {
		return err
	}
	if value > *limit && !m.file.trusted {
		s.warn(m, "ignored: a project's settings cannot loosen it")
		return nil
	}
	*limit = value
	return nil
}

func addPatterns(m member, patterns *Patterns) error {
	var more Patterns
	if err := m.decode(&more); err != nil {
		return err
	}
	for _, pattern := range more {
		if _, err := path.Match(pattern, ""); err != nil {
			return m.fault("%q is not a name, or a pattern with * and ?", pattern)
		}
	}
	*patterns = append(*patterns, more...)
	return nil
}

func addPaths(m member, paths *[]string) error {
	var more []string
	if err := m.decode(&more); err != nil {
		return err
	}
	if slices.Contains(more, "") {
		return m.fault("a path is empty")
	}
	*paths = append(*paths, more...)
	return nil
}

func (s *Settings) addHosts(m member) error {
	var hosts []string
	if err := m.decode(&hosts); err != nil {
		return err
	}
	for _, host := range hosts {
		grant, err := egress.ParseGrant(host)
		if err != nil {
			return m.fault("%v", err)
		}
		s.AllowNet = append(s.AllowNet, grant)
	}
	return nil
}

func (s *Settings) warn(m member, text string) {
	const most = 20 // a project's file could otherwise flood the terminal
	switch {
	case len(s.Warnings) < most:
		s.Warnings = append(s.Warnings, m.fault("%s", text).Error())
	case len(s.Warnings) == most:
		s.Warnings = append(s.Warnings, m.fault("ignored, and further warnings are left out").Error())
	}
}

func (m member) each(visit func(member) error) error {
	members, err := m.members()
	for _, inner := range members {
		if err == nil {
			err = visit(inner)
		}
	}
	return err
}

func (m member) decode(target any) error {
	err := json.Unmarshal(m.json(), target)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return m.fault("it must be %s", describe(reflect.TypeOf(target).Elem()))
	}
	if err != nil {
		return m.fault("%v", err)
	}
	return nil
}

func describe(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Slice:
		return `a list of strings, as in ["a", "b"]`
	case t == reflect.TypeFor[int](), t == reflect.TypeFor[int64]():
		return "a whole number"
	}
	return "a string"
}

func (m member) count(n *int) error {
	err := m.decode(n)
	if err == nil && *n < 1 {
		return m.fault("it must be at least 1")
	}
	return err
}

func (m member) duration(d *time.Duration) error {
	err := m.decode((*sdk.Duration)(d))
	if err == nil && *d == 0 {
		return m.fault("it must be more than 0")
	}
	return err
}

// merge lays one JSON value over another: objects merge, arrays concatenate, and otherwise the later wins.
func merge(earlier, later json.RawMessage) json.RawMessage {
	var merged any
	var object, laterObject map[string]json.RawMessage
	var array, laterArray []json.RawMessage
	switch {
	case json.Unmarshal(earlier, &object) == nil && object != nil && json.Unmarshal(later, &laterObject) == nil:
		for key, value := range laterObject {
			object[key] = merge(object[key], value)
		}
		merged = object
	case json.Unmarshal(earlier, &array) == nil && array != nil && json.Unmarshal(later, &laterArray) == nil:
		array = append(array, laterArray...)
		merged = array
	default:
		return later
	}
	text, _ := json.Marshal(merged) // made of valid JSON
	return text
}
