package plugintest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/causyne/causyne/sdk"
)

// Suite checks that a provider keeps the contract that the host relies on.
type Suite struct {
	// Provider is its name in the plugin.
	Provider string
	Dialect  Dialect
	// Model should reason, and have a low and a high effort.
	Model    string
	Endpoint sdk.Endpoint
	// NoWindows is for a vendor whose list of models has no context windows.
	NoWindows bool
	// Options start the plugin. The suite sets Egress.
	Options Options
}

// Run runs each case as a subtest, with a plugin process of its own.
func (s Suite) Run(t *testing.T) {
	t.Helper()
	for _, c := range cases() {
		t.Run(c.name, func(t *testing.T) { c.run(s.start(t)) })
	}
}

// trial is one case's plugin and server.
type trial struct {
	*testing.T
	suite  Suite
	plugin *Process
	// served gets a value when the server is done with a request, unless it holds one.
	served chan struct{}

	mu     sync.Mutex
	answer Answer
	heard  []Heard
}

func (s Suite) start(t *testing.T) *trial {
	t.Helper()
	tr := &trial{T: t, suite: s, served: make(chan struct{}, 1)}
	vendor := Imitate(s.Dialect, Script{
		Models:   listedModels(),
		Rejected: func(err error) { t.Errorf("the vendor would refuse the request: %v", err) },
		Answer: func(heard Heard) Answer {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.heard = append(tr.heard, heard)
			return tr.answer
		},
	})
	s.Options.Egress = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		vendor.ServeHTTP(w, r)
		select {
		case tr.served <- struct{}{}:
		default:
		}
	})
	tr.plugin = Start(t, s.Options)
	return tr
}

// attempt makes a request, which must reach the server once: retries are the host's.
func (t *trial) attempt(ctx context.Context, request sdk.Request, answer Answer, shown func()) (Heard, Generation, error) {
	t.Helper()
	t.mu.Lock()
	t.answer, t.heard = answer, nil
	t.mu.Unlock()
	request.Model, request.Endpoint = t.suite.Model, t.suite.Endpoint
	if request.Messages == nil {
		request.Messages = []sdk.Message{user("Hello.")}
	}
	generation, err := t.plugin.generate(ctx, t.suite.Provider, request, shown)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.heard) != 1 {
		t.Fatalf("the server took %d requests, want 1; the provider's error is %v", len(t.heard), err)
	}
	return t.heard[0], generation, err
}

func (t *trial) exchange(request sdk.Request, reply sdk.Reply) (Heard, Generation) {
	t.Helper()
	heard, generation, err := t.attempt(t.Context(), request, Answer{Reply: reply}, func() {})
	check(t, err)
	return heard, generation
}

func (t *trial) wantFailure(answer Answer, kind sdk.ErrorKind, text string) sdk.ProviderError {
	t.Helper()
	_, _, err := t.attempt(t.Context(), sdk.Request{Tools: tools()}, answer, func() {})
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, text) {
		t.Fatalf("got the error %#v, want kind %d with %q", err, kind, text)
	}
	return *failure
}

func (t *trial) wantMessages(got, want []sdk.Message) {
	t.Helper()
	t.wantLines(Transcript(got), Transcript(want))
}

func (t *trial) wantLines(got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func want[T comparable](t *trial, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// carryOn adds a reply to a conversation as the host does, with an id and a result for each call.
func carryOn(messages []sdk.Message, reply []sdk.Part) []sdk.Message {
	messages = append(messages, assistant(reply...))
	for _, part := range reply {
		if call := part.Call; call != nil {
			call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d", len(messages)))
			messages = append(messages, result(call, fmt.Sprintf("output %d", len(messages))))
		}
	}
	return messages
}

func user(text string) sdk.Message {
	return sdk.Message{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: text}}}
}

func assistant(parts ...sdk.Part) sdk.Message {
	return sdk.Message{Role: sdk.RoleAssistant, Parts: parts}
}

func result(call *sdk.ToolCall, text string, images ...sdk.Image) sdk.Message {
	return sdk.Message{Role: sdk.RoleTool, Parts: []sdk.Part{{
		Result: &sdk.ToolResult{CallID: call.ID, Name: call.Name, Text: text, Images: images},
	}}}
}

func reply(parts ...sdk.Part) sdk.Reply { return sdk.Reply{Parts: parts} }

func text(s string) sdk.Part { return sdk.Part{Text: s} }

func thought(s string) sdk.Part { return sdk.Part{Text: s, Reasoning: true} }

func read(id, path string) sdk.Part {
	return sdk.Part{Call: &sdk.ToolCall{ID: id, Name: "read", Arguments: fmt.Appendf(nil, `{"path":%q}`, path)}}
}

// tools have the schemas that some vendors need translated.
func tools() []sdk.ToolDefinition {
	return []sdk.ToolDefinition{
		{Name: "clock", Description: "Tells the time", Parameters: json.RawMessage(`{"type":"object"}`)},
		{Name: "read", Description: "Reads a file", Parameters: json.RawMessage(`{
			"$schema": "https://json-schema.org/draft/2020-12/schema",
			"type": "object", "required": ["path"], "additionalProperties": false,
			"properties": {"path": {"type": "string"}, "encoding": {"type": ["null", "string"]}, "lines": {"$ref": "#/$defs/span"}},
			"$defs": {"span": {"type": "array", "items": {"type": "integer"}}}
		}`)},
	}
}

func listedModels() []sdk.Model {
	return []sdk.Model{{ID: "large", ContextWindow: 200_000}, {ID: "medium", ContextWindow: 32_768}, {ID: "small", ContextWindow: 4096}}
}
