// Package config reads the layers of settings into one snapshot, which nothing changes afterwards.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/mode"
)

// Settings is the result of all layers.
type Settings struct {
	// Model is ENDPOINT/MODEL, or empty.
	Model     string
	Endpoints map[string]Endpoint
	Mode      mode.Mode

	// AllowedTools has one list for each layer that set it. A tool must be in them all.
	AllowedTools []Patterns
	DeniedTools  Patterns

	AllowNet []egress.Target
	// Paths may start with ~ or be relative to the workspace. DenyRead may hold globs.
	AllowRead, AllowWrite, DenyRead []string
	EnvAllow, EnvRefuse             Patterns

	PluginSettings map[string]json.RawMessage

	ToolTimeout, ToolTimeoutLimit time.Duration
	MaxSteps                      int
	MaxAttempts                   int
	RetryBase, RetryMax           time.Duration

	// Warnings tell of what was read and not applied.
	Warnings []string
}

// Defaults is the lowest layer.
func Defaults() Settings {
	return Settings{
		Endpoints:        map[string]Endpoint{},
		PluginSettings:   map[string]json.RawMessage{},
		Mode:             mode.Auto,
		ToolTimeout:      2 * time.Minute,
		ToolTimeoutLimit: 20 * time.Minute,
		MaxSteps:         300,
		MaxAttempts:      3,
		RetryBase:        2 * time.Second,
		RetryMax:         30 * time.Second,
	}
}

// Endpoint is a model server.
type Endpoint struct {
	// Provider is the protocol that it speaks.
	Provider  string
	URL       URL
	APIKeyEnv string
	// ContextWindow is in tokens, and 0 if unknown.
	ContextWindow int64
	// StallTimeout is how long a reply may be silent. Zero is the default.
	StallTimeout time.Duration
	// Options are the provider's own.
	Options json.RawMessage
}

// URL is an endpoint's base address.
type URL struct{ *url.URL }

// UnmarshalText also takes the address with a trailing slash, or with the path of completions.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(strings.TrimSpace(string(text)))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return errors.New(`it must be an address such as "http://127.0.0.1:8080/v1"`)
	}
	if parsed.User != nil {
		return errors.New("it must not hold credentials: put the key in a variable, and name that in apiKeyEnv")
	}
	for _, path := range []*string{&parsed.Path, &parsed.RawPath} {
		*path = strings.TrimSuffix(strings.TrimRight(*path, "/"), "/chat/completions")
	}
	u.URL = parsed
	return nil
}

// Patterns are names that may hold * and ?.
type Patterns []string

// Match reports whether any pattern matches the name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // checked when it was read
		return matched
	})
}

// Offers reports whether the allow and deny lists let the model see and call a tool.
func (s Settings) Offers(tool string) bool {
	return !s.DeniedTools.Match(tool) && !slices.ContainsFunc(s.AllowedTools, func(p Patterns) bool { return !p.Match(tool) })
}

// ErrNoModel is the error of [Settings.Choice] when no model is set.
var ErrNoModel = errors.New("no model is set up")

// Choice is the model in use.
type Choice struct {
	Endpoint
	EndpointName, Model string
}

// Choice finds the endpoint of the chosen model.
func (s Settings) Choice() (Choice, error) {
	if s.Model == "" {
		return Choice{}, ErrNoModel
	}
	name, model, _ := strings.Cut(s.Model, "/")
	endpoint, known := s.Endpoints[name]
	switch {
	case len(s.Endpoints) == 0:
		return Choice{}, fmt.Errorf(`%w: %q needs an endpoint under "providers"`, ErrNoModel, s.Model)
	case !known || model == "":
		return Choice{}, fmt.Errorf(`the model %q must be ENDPOINT/MODEL, with one of the endpoints under "providers": %s`,
			s.Model, strings.Join(slices.Sorted(maps.Keys(s.Endpoints)), ", "))
	}
	return Choice{Endpoint: endpoint, EndpointName: name, Model: model}, nil
}

// KeyVariables names the variables that hold the endpoints' keys.
func (s Settings) KeyVariables() []string {
	var names []string
	for _, endpoint := range s.Endpoints {
		if endpoint.APIKeyEnv != "" {
			names = append(names, endpoint.APIKeyEnv)
		}
	}
	return names
}
