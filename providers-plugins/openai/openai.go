// Package openai speaks Chat Completions, the protocol of OpenAI that Ollama,
// llama.cpp, vLLM, OpenRouter and most other model servers also serve.
//
// They each bend it, so the package writes the narrowest form of a request and
// reads the widest form of a reply. Retries and timeouts are the host's.
package openai

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/causyne/causyne/sdk"
)

// Plugin returns the openai plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "openai",
		Version:     "1.0.0",
		Description: "Speaks Chat Completions, to OpenAI, Ollama, llama.cpp, vLLM, OpenRouter and others",
		Providers: []sdk.Protocol{{
			Info:     sdk.ProviderInfo{Name: "openai", Auth: sdk.Auth{Header: "Authorization", Prefix: "Bearer "}},
			Provider: new(provider),
		}},
	}
}

type provider struct {
	refused refusedImages
}

// Generate asks for one reply. An image stays in the conversation for good, so
// one that the server refuses would fail every later request too: the request
// is sent again with a note in its place.
func (p *provider) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	options, err := parseOptions(request.Endpoint)
	if err != nil {
		return sdk.Reply{}, err
	}
	images := p.refused.screen(request)
	for {
		body, err := encodeRequest(request, options, images.withheld)
		if err != nil {
			return sdk.Reply{}, err
		}
		draft := &draft{show: show}
		reply, err := complete(ctx, request.Endpoint, body, draft)
		if err == nil {
			p.refused.add(images)
			return reply, nil
		}
		if draft.begun() || !mayBeAboutImages(err) || !images.withholdMore() {
			return sdk.Reply{Usage: draft.usage}, err
		}
	}
}

func complete(ctx context.Context, endpoint sdk.Endpoint, body []byte, draft *draft) (sdk.Reply, error) {
	response, err := send(ctx, endpoint.Client, http.MethodPost, endpoint.URL+"/chat/completions", body)
	if err != nil {
		return sdk.Reply{}, err
	}
	defer response.Body.Close()
	return readReply(response.Body, draft)
}

// send makes a request, with a JSON body or none. A status other than success is an error.
func send(ctx context.Context, client *http.Client, method, url string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf(`%w; correct the endpoint's "url"`, err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, failure(sdk.ErrorNetwork, "sending the request: %v", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, statusError(response)
	}
	return response, nil
}
