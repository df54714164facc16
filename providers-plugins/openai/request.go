package openai

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// prompt is the share of a request that the user's options cannot change.
type prompt struct {
	Model    string    `json:"model"`
	Tools    []tool    `json:"tools,omitempty"`
	Messages []message `json:"messages"`
}

type tool struct {
	Type     string         `json:"type"`
	Function toolDefinition `json:"function"`
}

type toolDefinition struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// encodeRequest gives the same bytes for the same request, as prompt caches need.
func encodeRequest(request sdk.Request, options options, withheld func(sdk.Image) bool) ([]byte, error) {
	fields := settings(request, options)
	tools, forced := offer(request, options.FirstToolChoice)
	if forced {
		fields["tool_choice"] = json.RawMessage(`"required"`)
	}
	p := prompt{Model: request.Model, Messages: encodeMessages(request.System, request.Messages, withheld)}
	for _, definition := range tools {
		p.Tools = append(p.Tools, tool{Type: "function", Function: toolDefinition(definition)})
	}

	body, err := marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w; a tool's schema must be JSON", err)
	}
	if len(fields) == 0 {
		return body, nil
	}
	tail, err := marshal(fields)
	if err != nil {
		return nil, fmt.Errorf("encoding the request's options: %w", err)
	}
	// Joining the two objects as text spares the conversation a second pass.
	body[len(body)-1] = ','
	return append(body, tail[1:]...), nil
}

// settings gives the fields beside the prompt, less those that OpenAI would refuse together.
func settings(request sdk.Request, options options) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{
		"stream":         json.RawMessage(`true`),
		"stream_options": json.RawMessage(`{"include_usage":true}`),
	}
	if request.MaxOutputTokens > 0 && options.Body["max_tokens"] == nil && options.Body["max_completion_tokens"] == nil {
		fields[limitField(request.Endpoint.Origin)] = strconv.AppendInt(nil, request.MaxOutputTokens, 10)
	}
	maps.Copy(fields, options.Body)
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return absent(value) })
	if string(fields["stream"]) != "true" {
		delete(fields, "stream_options")
	}
	if len(request.Tools) == 0 {
		delete(fields, "tool_choice")
		delete(fields, "parallel_tool_calls")
	}
	return fields
}

// limitField names the output limit. OpenAI's reasoning models refuse the old
// name, and many other servers ignore the new one.
func limitField(origin string) string {
	if u, err := url.Parse(origin); err == nil {
		if host := u.Hostname(); strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".azure.com") {
			return "max_completion_tokens"
		}
	}
	return "max_tokens"
}

// offer gives the tools to send, and whether the model must call one. A named
// tool is forced by offering no other, since llama.cpp ignores a name in tool_choice.
func offer(request sdk.Request, choice string) (tools []sdk.ToolDefinition, forced bool) {
	tools = request.Tools
	if last := len(request.Messages) - 1; choice == "" || last < 0 || request.Messages[last].Role != sdk.RoleUser {
		return tools, false
	}
	if choice == "required" {
		return tools, len(tools) > 0
	}
	if i := slices.IndexFunc(tools, func(t sdk.ToolDefinition) bool { return t.Name == choice }); i >= 0 {
		return tools[i : i+1], true
	}
	// A subagent's scope may lack the tool.
	return tools, false
}
