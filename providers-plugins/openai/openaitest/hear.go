// Package openaitest imitates a server of Chat Completions, for tests. It refuses
// what OpenAI refuses, and signs reasoning as OpenRouter does for Anthropic's models.
package openaitest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

// Dialect is the server's side of Chat Completions; see [plugintest.Imitate].
type Dialect struct{}

const vendor = "openai"

type request struct {
	Model               string
	Messages, Tools     []json.RawMessage
	Stream              bool
	StreamOptions       streamOptions `json:"stream_options"`
	MaxTokens           int64         `json:"max_tokens"`
	MaxCompletionTokens int64         `json:"max_completion_tokens"`
	ReasoningEffort     sdk.Effort    `json:"reasoning_effort"`
	PromptCacheKey      string        `json:"prompt_cache_key"`
	ToolChoice          string        `json:"tool_choice"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type message struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	Reasoning string
	Details   []struct {
		Type, Text, Signature string
		Index                 int
	} `json:"reasoning_details"`
}

// Hear implements [plugintest.Dialect].
func (Dialect) Hear(r *http.Request, body []byte) (plugintest.Heard, error) {
	req, err := plugintest.Strict[request](body)
	if err := cmp.Or(err, req.check(r.URL.Path)); err != nil {
		return plugintest.Heard{}, err
	}
	h := hearing{Heard: plugintest.Heard{
		Model: req.Model, MaxOutputTokens: req.MaxTokens + req.MaxCompletionTokens, Effort: req.ReasoningEffort, CacheKey: req.PromptCacheKey,
	}}
	for i, tool := range req.Tools {
		if err := h.tool(tool); err != nil {
			return h.Heard, fmt.Errorf("tools[%d]: %w", i, err)
		}
	}
	for i, m := range req.Messages {
		if err := h.message(m); err != nil {
			return h.Heard, fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	if len(h.open) > 0 {
		return h.Heard, fmt.Errorf("the calls %q have no results", h.open)
	}
	return h.Heard, nil
}

func (r request) check(path string) error {
	switch {
	case !strings.HasSuffix(path, "/chat/completions"):
		return fmt.Errorf("there is no %s", path)
	case r.Model == "", len(r.Messages) == 0:
		return errors.New("model and messages are required")
	case !r.Stream, !r.StreamOptions.IncludeUsage:
		return errors.New("this imitation only streams, with usage")
	case len(r.Tools) == 0 && (r.Tools != nil || r.ToolChoice != ""):
		return errors.New("tools is empty")
	case r.MaxTokens != 0 && r.MaxCompletionTokens != 0:
		return errors.New("there are two output limits")
	case len(r.PromptCacheKey) > 64:
		return errors.New("prompt_cache_key is too long")
	case !slices.Contains([]sdk.Effort{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, r.ReasoningEffort):
		return fmt.Errorf("reasoning_effort cannot be %q", r.ReasoningEffort)
	}
	return nil
}

type hearing struct {
	plugintest.Heard
	open []string // the ids of the calls that await results
}

func (h *hearing) tool(text []byte) error {
	tool, err := plugintest.Strict[struct {
		Type     string
		Function sdk.ToolDefinition
	}](text)
	if err != nil {
		return err
	}
	var schema struct{ Type string }
	if tool.Type != "function" || !legalName(tool.Function.Name) || json.Unmarshal(tool.Function.Parameters, &schema) != nil || schema.Type != "object" {
		return fmt.Errorf("%s is no function of an object", text)
	}
	h.Tools, h.Prompt = append(h.Tools, tool.Function), append(h.Prompt, string(text))
	return nil
}

func (h *hearing) message(text []byte) error {
	h.Prompt = append(h.Prompt, string(text))
	m, err := plugintest.Strict[message](text)
	if err != nil {
		return err
	}
	parts, err := m.content()
	switch {
	case err != nil:
		return err
	case m.Role == "tool":
		return h.result(m.ToolCallID, joined(parts))
	case len(h.open) > 0:
		return fmt.Errorf("it comes before the results of %q", h.open)
	case m.Role == "system":
		h.System += joined(parts)
	case m.Role == "user":
		h.Messages = append(h.Messages, sdk.Message{Role: sdk.RoleUser, Parts: parts})
	case m.Role == "assistant":
		return h.reply(m, parts)
	default:
		return fmt.Errorf("there is no role %q", m.Role)
	}
	return nil
}

func (h *hearing) result(id, text string) error {
	i := slices.Index(h.open, id)
	if i < 0 {
		return fmt.Errorf("%q answers no call", id)
	}
	h.open = slices.Delete(h.open, i, i+1)
	h.Messages = append(h.Messages, sdk.Message{Role: sdk.RoleTool, Parts: []sdk.Part{{Result: &sdk.ToolResult{CallID: id, Text: text}}}})
	return nil
}

func (h *hearing) reply(m message, content []sdk.Part) error {
	var parts []sdk.Part
	for _, detail := range m.Details {
		if detail.Signature != plugintest.Sign(vendor, detail.Text) {
			return fmt.Errorf("the signature of %q is invalid", detail.Text)
		}
		parts = append(parts, sdk.Part{Text: detail.Text, Reasoning: true})
	}
	parts = append(parts, content...)
	for _, call := range m.ToolCalls {
		if call.Type != "function" || call.ID == "" || len(call.ID) > 40 || slices.Contains(h.open, call.ID) ||
			!legalName(call.Function.Name) || !json.Valid([]byte(call.Function.Arguments)) {
			return fmt.Errorf("the call %+v has a bad type, id, name or arguments", call)
		}
		h.open = append(h.open, call.ID)
		parts = append(parts, sdk.Part{Call: &sdk.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: []byte(call.Function.Arguments)}})
	}
	h.Messages = append(h.Messages, sdk.Message{Role: sdk.RoleAssistant, Parts: parts})
	return nil
}

func (m message) content() ([]sdk.Part, error) {
	var text *string
	if json.Unmarshal(m.Content, &text) == nil && text != nil {
		return []sdk.Part{{Text: *text}}, nil
	}
	if len(m.ToolCalls) > 0 && m.Content == nil {
		return nil, nil
	}
	list, err := plugintest.Strict[[]struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}](m.Content)
	if err != nil || len(list) == 0 {
		return nil, fmt.Errorf("the content %q is no string or list of parts", m.Content)
	}
	var parts []sdk.Part
	for _, part := range list {
		switch image, err := plugintest.ParseDataURL(part.Image.URL); {
		case part.Type == "text":
			parts = append(parts, sdk.Part{Text: part.Text})
		case part.Type != "image_url", m.Role != "user":
			return nil, fmt.Errorf("the role %s can have no %q", m.Role, part.Type)
		case err != nil:
			return nil, err
		default:
			parts = append(parts, sdk.Part{Image: &image})
		}
	}
	return parts, nil
}

func joined(parts []sdk.Part) string {
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

func legalName(name string) bool {
	return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`).MatchString(name)
}
