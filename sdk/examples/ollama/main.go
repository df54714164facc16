// Ollama is a plugin with one provider, for the text and tool calls of Ollama's own chat API.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/causyne/causyne/sdk"
)

var plugin = sdk.Plugin{
	Name: "ollama-native", Version: "1.0.0", Description: "Speaks Ollama's own chat API",
	Providers: []sdk.Protocol{{
		// The host adds the key, if the user has one. This process never sees it.
		Info:     sdk.ProviderInfo{Name: "ollama-native", Auth: sdk.Auth{Header: "Authorization", Prefix: "Bearer "}},
		Provider: ollama{},
	}},
}

func main() { sdk.Serve(plugin) }

type ollama struct{}

func (ollama) Models(ctx context.Context, endpoint sdk.Endpoint) ([]sdk.Model, error) {
	response, err := send(ctx, endpoint, http.MethodGet, "/api/tags", nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var list struct{ Models []struct{ Name string } }
	err = json.NewDecoder(response.Body).Decode(&list)
	var models []sdk.Model
	for _, model := range list.Models {
		models = append(models, sdk.Model{ID: model.Name})
	}
	return models, err
}

func (ollama) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	body, err := json.Marshal(encode(request))
	if err != nil {
		return sdk.Reply{}, err
	}
	response, err := send(ctx, request.Endpoint, http.MethodPost, "/api/chat", body)
	if err != nil {
		return sdk.Reply{}, err
	}
	defer response.Body.Close()

	reply := sdk.Reply{Parts: []sdk.Part{{}}}
	for stream := json.NewDecoder(response.Body); ; {
		var c chunk
		if err := stream.Decode(&c); err != nil {
			return sdk.Reply{}, &sdk.ProviderError{Kind: sdk.ErrorNetwork, Message: "the reply broke off: " + err.Error()}
		} else if c.Error != "" {
			return sdk.Reply{}, &sdk.ProviderError{Kind: sdk.ErrorServer, Message: c.Error}
		}
		show(sdk.Delta{Text: c.Message.Content})
		reply.Parts[0].Text += c.Message.Content
		for _, call := range c.Message.ToolCalls {
			reply.Parts = append(reply.Parts, sdk.Part{Call: &sdk.ToolCall{Name: call.Function.Name, Arguments: call.Function.Arguments}})
		}
		if c.DoneReason == "length" {
			reply.Stop = sdk.StopLength
		}
		if c.Done {
			reply.Usage = &sdk.Usage{InputTokens: c.InputTokens, OutputTokens: c.OutputTokens}
			return reply, nil
		}
	}
}

// send goes through the endpoint's client, the only way out of the jail.
func send(ctx context.Context, endpoint sdk.Endpoint, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, endpoint.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := endpoint.Client.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, sdk.ResponseError(response) // which tells the host whether to retry
	}
	return response, err
}
