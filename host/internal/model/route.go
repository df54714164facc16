package model

import (
	"fmt"
	"strings"

	"github.com/causyne/causyne/host/internal/config"
	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Route is the way to a model: its endpoint, and the plugin that speaks its protocol.
type Route struct {
	config.Choice
	Info sdk.ProviderInfo
	spec launcher.Spec
}

func (r Route) endpoint() *pluginv1.Endpoint {
	wire := &pluginv1.Endpoint{Name: r.EndpointName, Provider: r.Provider, Options: r.Options}
	if server := r.spec.Endpoint; server != nil {
		wire.Url, wire.Origin = server.PluginURL(), server.Origin()
	}
	return wire
}

// NewRoute finds the plugin for a choice. The key goes to the host's proxy, and no further.
func NewRoute(choice config.Choice, plugins []*manifest.Plugin, key string) (Route, error) {
	var known []string
	for _, plugin := range plugins {
		for _, info := range plugin.Providers {
			if known = append(known, info.Name); info.Name != choice.Provider {
				continue
			}
			route := Route{Choice: choice, Info: info, spec: launcher.Spec{Plugin: plugin, Capabilities: plugin.Of(sdk.ToolInfo{})}}
			if info.Offline {
				return route, nil
			}
			if choice.URL.URL == nil {
				return Route{}, fmt.Errorf(`the endpoint %q needs a "url", such as "http://127.0.0.1:8080/v1"`, choice.EndpointName)
			}
			route.spec.Endpoint = &egress.Endpoint{URL: choice.URL.URL, Auth: info.Auth, Key: strings.TrimSpace(key)}
			return route, nil
		}
	}
	return Route{}, fmt.Errorf("the endpoint %q has the provider %q; the providers are: %s", choice.EndpointName, choice.Provider, strings.Join(known, ", "))
}
