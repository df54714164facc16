// Package anthropic speaks Messages, the protocol of Anthropic that llama.cpp
// and some other model servers also serve. Retries and timeouts are the host's.
package anthropic

import (
	"context"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// Plugin returns the anthropic plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "anthropic",
		Version:     "1.0.0",
		Description: "Speaks Messages, to Anthropic and compatible servers",
		Providers: []sdk.Protocol{{
			Info: sdk.ProviderInfo{
				Name: "anthropic",
				Auth: sdk.Auth{Header: "x-api-key"},
				Presets: []sdk.Preset{{
					Name:         "anthropic",
					Title:        "Anthropic",
					URL:          "https://api.anthropic.com/v1",
					KeyVariables: []string{"ANTHROPIC_API_KEY"},
					KeyPage:      "https://platform.claude.com/settings/keys",
					Catalogue:    "anthropic",
				}},
			},
			Provider: new(provider),
		}},
	}
}

type provider struct {
	images providerkit.ImageScreen
}

func (p *provider) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	return p.images.Generate(ctx, request, show, generate)
}

// generate asks for one reply. Thinking that the server refuses would fail
// every later request too, so the conversation then goes on without it.
func generate(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	options, err := parseOptions(request.Endpoint)
	if err != nil {
		return sdk.Reply{}, err
	}
	attempt := func(thinkingFrom int) (sdk.Reply, error) {
		body, err := encodeRequest(request, options, thinkingFrom)
		if err != nil {
			return sdk.Reply{}, err
		}
		response, err := providerkit.Post(ctx, request.Endpoint.Client, request.Endpoint.URL+"/messages", options.header(), body)
		if err != nil {
			return sdk.Reply{}, err
		}
		defer response.Close()
		return readReply(response, show)
	}
	reply, err := attempt(lastFresh(request.Messages))
	if refusesThinking(err) {
		reply, err = attempt(len(request.Messages))
		markFresh(reply.Parts)
	}
	return reply, err
}
