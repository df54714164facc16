// Package openai speaks Chat Completions, the protocol of OpenAI that Ollama,
// llama.cpp, vLLM, OpenRouter and most other model servers also serve.
//
// They each bend it, so the package writes the narrowest form of a request and
// reads the widest form of a reply. Retries and timeouts are the host's.
package openai

import (
	"context"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// Plugin returns the openai plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "openai",
		Version:     "1.0.0",
		Description: "Speaks Chat Completions, to OpenAI, Ollama, llama.cpp, vLLM, OpenRouter and others",
		Providers: []sdk.Protocol{{
			Info:     sdk.ProviderInfo{Name: "openai", Auth: sdk.Auth{Header: "Authorization", Prefix: "Bearer "}, Presets: presets()},
			Provider: new(provider),
		}},
	}
}

type provider struct {
	images  providerkit.ImageScreen
	efforts providerkit.EffortLadder
}

// Generate asks for one reply, and again without an image or an effort that the server refuses.
func (p *provider) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	return p.images.Generate(ctx, request, show, func(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
		return p.efforts.Generate(ctx, request, show, complete)
	})
}

func complete(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	options, err := parseOptions(request.Endpoint)
	if err != nil {
		return sdk.Reply{}, err
	}
	body, err := encodeRequest(request, options)
	if err != nil {
		return sdk.Reply{}, err
	}
	response, err := providerkit.Post(ctx, request.Endpoint.Client, request.Endpoint.URL+"/chat/completions", nil, body)
	if err != nil {
		return sdk.Reply{}, err
	}
	defer response.Close()
	draft := &draft{show: show}
	reply, err := readReply(response, draft)
	reply.Usage = draft.usage // A failed reply is paid for too.
	return reply, err
}
