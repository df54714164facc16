package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

type actInput struct {
	Do    string       `json:"do" jsonschema:"what to do"`
	Items []string     `json:"items,omitempty"`
	Wait  sdk.Duration `json:"wait,omitempty"`
}

func act(ctx context.Context, call *sdk.Call, in actInput) (sdk.Result, error) {
	switch in.Do {
	case "stream":
		call.Progress("half way")
		fmt.Fprint(call, "lone \xe2", strings.Repeat("x", 40<<20))
		return sdk.Textf("end"), nil
	case "wait":
		fmt.Fprint(call, "waiting;")
		<-ctx.Done()
		return sdk.Textf("cleaned up"), nil
	case "ask":
		answer, err := call.Ask(ctx, "which?", "a", "b")
		return sdk.Textf("%s", answer), err
	case "deny":
		return sdk.Result{}, fmt.Errorf("opening: %w", &sdk.DeniedError{Path: "/x", Write: true})
	case "environ":
		return sdk.Textf("%s", strings.Join(call.Environ(), "\n")), nil
	}
	panic("no such act")
}

// echo replies with the last message, after one request to its endpoint.
type echo struct{}

func (echo) Models(context.Context, sdk.Endpoint) ([]sdk.Model, error) {
	return []sdk.Model{{ID: "m", ContextWindow: 8}}, nil
}

func (echo) Generate(ctx context.Context, r sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, r.Endpoint.URL+"/"+r.Model, nil)
	response, err := r.Endpoint.Client.Do(request)
	if err != nil {
		return sdk.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return sdk.Reply{}, sdk.ResponseError(response)
	}
	show(sdk.Delta{Text: "hm", Reasoning: true})
	return sdk.Reply{Parts: r.Messages[0].Parts, Stop: sdk.StopLength, Usage: &sdk.Usage{InputTokens: 3}}, nil
}

var plugin = sdk.Plugin{
	Name:      "sample",
	Tools:     []sdk.Tool{sdk.NewTool(sdk.ToolInfo{Name: "act"}, act)},
	Providers: []sdk.Protocol{{Info: sdk.ProviderInfo{Name: "echo"}, Provider: echo{}}},
	Hooks: []sdk.Hook{{
		Info: sdk.HookInfo{Event: sdk.PreToolUse, Tools: []string{"shell"}},
		Run: func(_ context.Context, e sdk.HookEvent) (sdk.HookAnswer, error) {
			return sdk.HookAnswer{Block: true, Text: string(e.Call.Arguments)}, nil
		},
	}},
	Commands: []sdk.Command{{
		Info: sdk.CommandInfo{Name: "join"},
		Run: func(_ context.Context, r sdk.CommandRequest) (sdk.CommandResult, error) {
			return sdk.CommandResult{Text: strings.Join(r.Arguments, "+")}, nil
		},
	}},
}

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func TestOutputLargerThanAMessageStreamsWithItsInvalidBytes(t *testing.T) {
	got := plugintest.Start(t, plugintest.Options{}).Call("act", actInput{Do: "stream"})
	if want := "lone \xe2" + strings.Repeat("x", 40<<20) + "end"; got.Text != want {
		t.Errorf("got %d bytes starting %.10q, want %d", len(got.Text), got.Text, len(want))
	}
	if !reflect.DeepEqual(got.Progress, []string{"half way"}) {
		t.Errorf("progress = %q", got.Progress)
	}
}

func TestACancelledCallGivesALastResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := plugintest.Start(t, plugintest.Options{}).Do(ctx, plugintest.Call{
		Tool: "act", Arguments: actInput{Do: "wait"}, OnOutput: func([]byte) { cancel() },
	})
	if got.Text != "waiting;cleaned up" {
		t.Errorf("got %q", got.Text)
	}
}

func TestQuestionsAreAnsweredOrDeclined(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{})
	got := p.Do(t.Context(), plugintest.Call{
		Tool: "act", Arguments: actInput{Do: "ask"},
		Answer: func(question string, choices []string) string { return question + choices[1] },
	})
	if got.Text != "which?b" {
		t.Errorf("answered: %q", got.Text)
	}
	if got := p.Call("act", actInput{Do: "ask"}); !got.IsError || got.Text != sdk.ErrDeclined.Error() {
		t.Errorf("declined: %+v", got)
	}
}

func TestFailuresAreResultsAndThePluginLivesOn(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{})
	for want, got := range map[string]plugintest.Outcome{
		"panicked: no such act": p.Call("act", actInput{}),
		`no tool "missing"`:     p.Call("missing", nil),
		"is not a duration":     p.Call("act", map[string]any{"wait": "soon"}),
	} {
		if !got.IsError || !strings.Contains(got.Text, want) {
			t.Errorf("got %+v, want an error with %q", got, want)
		}
	}
	if got := p.Call("act", actInput{Do: "deny"}).Denied; got == nil || *got != (sdk.DeniedError{Path: "/x", Write: true}) {
		t.Errorf("denial = %v", got)
	}
}

func TestChildrenDoNotInheritTheHandshake(t *testing.T) {
	got := plugintest.Start(t, plugintest.Options{Env: []string{"KEPT=1"}}).Call("act", actInput{Do: "environ"})
	if !strings.Contains(got.Text, "KEPT=1") || strings.Contains(got.Text, "\nPLUGIN_") || strings.Contains(got.Text, "CAUSYNE_PLUGIN") {
		t.Errorf("environment:\n%s", got.Text)
	}
}

func TestProviderRoundTrip(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{Egress: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/busy" {
			w.Header().Set("Retry-After", "1.5")
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
		}
	})})
	parts := []sdk.Part{
		{Text: "why", Reasoning: true, Opaque: []byte{0xff}},
		{Text: "bad \xe2"},
		{Image: &sdk.Image{MediaType: "image/png", Data: []byte{1}}},
		{Call: &sdk.ToolCall{ID: "1", Name: "f", Arguments: json.RawMessage("{")}},
	}
	got, err := p.Generate(t.Context(), "echo", sdk.Request{Model: "m", Messages: []sdk.Message{{Role: sdk.RoleUser, Parts: parts}}})
	want := plugintest.Generation{
		Reply:  sdk.Reply{Parts: parts, Stop: sdk.StopLength, Usage: &sdk.Usage{InputTokens: 3}},
		Deltas: []sdk.Delta{{Text: "hm", Reasoning: true}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}

	_, err = p.Generate(t.Context(), "echo", sdk.Request{Model: "busy"})
	failure, _ := errors.AsType[*sdk.ProviderError](err)
	if failure == nil || *failure != (sdk.ProviderError{Kind: sdk.ErrorRateLimit, Message: "HTTP 429: slow down", RetryAfter: 1500 * time.Millisecond}) {
		t.Errorf("failure = %#v", err)
	}

	if models, err := p.Models(t.Context(), "echo", sdk.Endpoint{}); err != nil || !reflect.DeepEqual(models, []sdk.Model{{ID: "m", ContextWindow: 8}}) {
		t.Errorf("models = %v, %v", models, err)
	}
}

func TestHooksSeeOnlyTheirTools(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{})
	for tool, want := range map[string]sdk.HookAnswer{"shell": {Block: true, Text: "{}"}, "fs_read": {}} {
		got, err := p.Hook(sdk.HookEvent{Name: sdk.PreToolUse, Call: &sdk.ToolCall{Name: tool, Arguments: json.RawMessage("{}")}})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", tool, got, err)
		}
	}
}

func TestCommands(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{})
	if got, err := p.Command("join", "a", "b"); err != nil || got.Text != "a+b" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := p.Command("split"); err == nil || !strings.Contains(err.Error(), "no command /split") {
		t.Errorf("got %v", err)
	}
}

func TestManifestInfersSchemas(t *testing.T) {
	m, err := plugin.Manifest()
	if err != nil {
		t.Fatal(err)
	}
	want := `{"type":"object","properties":{"do":{"type":"string","description":"what to do"},` +
		`"items":{"type":"array","items":{"type":"string"}},"wait":{"type":["number","string"]}},` +
		`"required":["do"],"additionalProperties":false}`
	if got := string(m.Tools[0].Parameters); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		`1500`: 1500 * time.Millisecond, `"250"`: 250 * time.Millisecond, `"1.5h"`: 90 * time.Minute,
		`"20 s"`: 20 * time.Second, `1e30`: 365 * 24 * time.Hour,
	} {
		var got sdk.Duration
		if err := json.Unmarshal([]byte(text), &got); err != nil || time.Duration(got) != want {
			t.Errorf("%s = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{`-1`, `"soon"`, `true`, `"NaN"`, `""`} {
		if err := json.Unmarshal([]byte(text), new(sdk.Duration)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestTheNearestPathRuleDecides(t *testing.T) {
	paths := sdk.Paths{{Path: "/w/.git/hooks", Access: sdk.Protected}, {Path: "/w", Access: sdk.Writable}}
	for path, want := range map[string]sdk.Access{
		"/w": sdk.Writable, "/w/.git/hooks/x": sdk.Protected, "/w/.git/hooks2": sdk.Writable, "/w2": sdk.NoAccess, "/": sdk.NoAccess,
	} {
		if got := paths.Access(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
