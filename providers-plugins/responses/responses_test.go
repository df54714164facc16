package responses_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/causyne/causyne/providers-plugins/responses"
	"github.com/causyne/causyne/providers-plugins/responses/responsestest"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, responses.Plugin()) }

func TestConformance(t *testing.T) {
	plugintest.Suite{Provider: "openai-responses", Dialect: responsestest.Dialect{}, Model: "gpt-5"}.Run(t)
}

// server answers with fixed bytes, for what the dialect cannot say.
type server struct {
	t      *testing.T
	plugin *plugintest.Process
	bodies chan string
}

func serve(t *testing.T, answer func(body string) (int, string)) *server {
	t.Helper()
	s := &server{t: t, bodies: make(chan string, 16)}
	s.plugin = plugintest.Start(t, plugintest.Options{Egress: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			t.Error(err)
		}
		s.bodies <- string(body)
		status, text := answer(string(body))
		w.WriteHeader(status)
		fmt.Fprint(w, text)
	})})
	return s
}

// generate also gives the bodies of the requests that it caused.
func (s *server) generate(request sdk.Request) (plugintest.Generation, []string, error) {
	request.Model = "m"
	request.Messages = append([]sdk.Message{{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: "hi"}}}}, request.Messages...)
	generation, err := s.plugin.Generate(s.t.Context(), "openai-responses", request)
	var bodies []string
	for len(s.bodies) > 0 {
		bodies = append(bodies, <-s.bodies)
	}
	return generation, bodies, err
}

func always(text string) func(string) (int, string) {
	return func(string) (int, string) { return http.StatusOK, text }
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func done(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }

func completed(fields string) string {
	return `{"type":"response.completed","response":{` + fields + `}}`
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const (
	hi      = `{"type":"message","role":"user","content":[{"type":"input_text","text":"hi"}]}`
	sealed  = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"X"}`
	open    = `{"type":"reasoning","id":"rs_1","content":[{"type":"reasoning_text","text":"hm"}],"summary":[]}`
	message = `{"type":"message","id":"msg_1","status":"completed","role":"assistant","phase":"commentary",` +
		`"content":[{"type":"output_text","text":"ok","annotations":[]}]}`
	bareMessage = `{"type":"message","role":"assistant","phase":"commentary","content":"ok"}`
	call        = `{"type":"function_call","id":"fc_1","call_id":"a","name":"read","arguments":"{}"}`
)

func TestARequestStoresNothingAndKeepsItsCache(t *testing.T) {
	_, bodies, _ := serve(t, always(events(completed("")))).generate(sdk.Request{
		System: "Be brief.", MaxOutputTokens: 1, Effort: sdk.EffortLow, CacheKey: "k",
		Tools:    []sdk.ToolDefinition{{Name: "read", Parameters: json.RawMessage(`{"type":"object"}`)}},
		Endpoint: sdk.Endpoint{Options: json.RawMessage(`{"body":{"service_tier":"flex"}}`)},
	})
	wantEqual(t, []string{`{"model":"m","tools":[{"type":"function","name":"read","parameters":{"properties":{},"type":"object"},"strict":false}],` +
		`"instructions":"Be brief.","input":[` + hi + `],"include":["reasoning.encrypted_content"],"max_output_tokens":16,` +
		`"prompt_cache_key":"k","reasoning":{"effort":"low","summary":"auto"},"service_tier":"flex","store":false,"stream":true}`}, bodies)
}

func TestItemsReturnAsTheyCame(t *testing.T) {
	for name, test := range map[string]struct{ came, returns string }{
		"encrypted reasoning":        {sealed + "," + message + "," + call, sealed + "," + message + "," + call},
		"a local server's reasoning": {open + "," + message, open + "," + message},
		"but not reasoning alone":    {message + "," + sealed, message},
		"nor a mere reference":       {`{"type":"reasoning","id":"rs_1","summary":[]},` + message, bareMessage},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, always(events(completed(`"output":[`+test.came+`]`))))
			got, _, _ := s.generate(sdk.Request{})
			_, bodies, _ := s.generate(sdk.Request{Messages: []sdk.Message{{Role: sdk.RoleAssistant, Parts: got.Parts}}})
			input, _, _ := strings.Cut(bodies[0], `,"include"`)
			wantEqual(t, `{"model":"m","input":[`+hi+","+test.returns+`]`, input)
		})
	}
}

func TestRepliesAsServersSendThem(t *testing.T) {
	const textDelta = `{"type":"response.output_text.delta","delta":"ok"}`
	ok, read := "assistant: ok", "call read {}"
	for name, test := range map[string]struct {
		body string
		stop sdk.Stop
		want []string
	}{
		"not streamed":        {`{"status":"completed","output":[` + message + `]}`, sdk.StopComplete, []string{ok}},
		"no items at the end": {events(textDelta, done(message), done(call), completed(`"output":[]`)), sdk.StopComplete, []string{ok, read}},
		"only deltas":         {events(textDelta, `{"type":"response.incomplete","response":{}}`), sdk.StopLength, []string{ok}},
		"unknown kinds":       {events(`{"type":"news","delta":{}}`, done(`{"type":"news"}`), done(call), completed("")), sdk.StopComplete, []string{read}},
		"arguments as an object": {
			events(done(`{"type":"function_call","name":"read","arguments":{}}`), completed("")), sdk.StopComplete, []string{read},
		},
		"completed, but at the limit": {
			events(done(call), done(call), completed(`"usage":{"input_tokens":1,"output_tokens":50}`)), sdk.StopLength, []string{read},
		},
		"filtered": {events(done(call), completed(`"status":"incomplete","incomplete_details":{"reason":"content_filter"}`)), sdk.StopFiltered, nil},
		"refused": {
			events(done(`{"type":"message","content":[{"type":"refusal","refusal":"ok"}]}`), completed("")), sdk.StopFiltered, []string{ok},
		},
		"a summary in pieces": {
			events(done(`{"type":"reasoning","summary":[{"text":"a"},{"text":"b"}]}`), completed("")), sdk.StopComplete, []string{"reasoning: a\n\nb"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _, err := serve(t, always(test.body)).generate(sdk.Request{MaxOutputTokens: 50})
			if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, test.stop, got.Stop)
			wantEqual(t, test.want, plugintest.Transcript([]sdk.Message{{Role: sdk.RoleAssistant, Parts: got.Parts}}))
		})
	}
}

func TestFailuresAreClassified(t *testing.T) {
	failed := func(code string) string {
		return events(`{"type":"response.failed","response":{"error":{"code":"` + code + `","message":"no"}}}`)
	}
	for name, test := range map[string]struct {
		body, options string
		kind          sdk.ErrorKind
		text          string
	}{
		"too long":            {body: failed("context_length_exceeded"), kind: sdk.ErrorTooLong, text: "no"},
		"no credit":           {body: failed("insufficient_quota"), text: "out of credit"},
		"against a policy":    {body: failed("bio_policy"), kind: sdk.ErrorBadRequest, text: "no"},
		"an unnamed event":    {body: events(`{"type":"error","code":"rate_limit_exceeded","message":"wait"}`), kind: sdk.ErrorRateLimit, text: "wait"},
		"a nested error":      {body: events(`{"error":{"code":500,"message":"oom"}}`), kind: sdk.ErrorServer, text: "oom"},
		"a cut event":         {body: events(`{"type":"resp`), kind: sdk.ErrorNetwork, text: "malformed"},
		"done too early":      {body: events(done(call), "[DONE]"), kind: sdk.ErrorNetwork, text: "before the reply was finished"},
		"a call with no name": {body: events(done(`{"type":"function_call"}`), completed("")), kind: sdk.ErrorServer, text: "no name"},
		"endless calls":       {body: strings.Repeat(events(done(call)), 1025), text: "in a loop"},
		"another protocol":    {body: `{"choices":[]}`, text: "is no response"},
		"an unknown option":   {options: `{"store":true}`, text: `takes "body"`},
		"a reserved field":    {options: `{"body":{"input":[]}}`, text: `"input" itself`},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := serve(t, always(test.body)).generate(sdk.Request{Endpoint: sdk.Endpoint{Options: []byte(test.options)}})
			if failure, ok := errors.AsType[*sdk.ProviderError](err); !ok || failure.Kind != test.kind || !strings.Contains(failure.Message, test.text) {
				t.Errorf("got %#v, want kind %d with %q", err, test.kind, test.text)
			}
		})
	}
}

func TestWhatIsRefusedIsLeftOutFromThenOn(t *testing.T) {
	request := sdk.Request{Effort: sdk.EffortMax, Messages: []sdk.Message{
		{Role: sdk.RoleAssistant, Parts: []sdk.Part{{Reasoning: true, Opaque: []byte(sealed)}, {Text: "ok"}}},
		{Role: sdk.RoleUser, Parts: []sdk.Part{{Image: &sdk.Image{MediaType: "image/png", Data: []byte("cat")}}}},
	}}
	for refused, reason := range map[string]string{
		`"summary":"auto"`:    "Your organization must be verified to generate reasoning summaries.",
		`"include"`:           "Encrypted content is not supported with this model.",
		`"encrypted_content"`: "The encrypted content X could not be verified.",
		`"effort":"max"`:      "Unsupported value: 'max' is not supported with the 'm' model. Supported values are: 'low', 'high', and 'xhigh'.",
		`"input_image"`:       "The image data does not represent a valid image.",
	} {
		t.Run(refused, func(t *testing.T) {
			s := serve(t, func(body string) (int, string) {
				if strings.Contains(body, refused) {
					return http.StatusBadRequest, `{"error":{"message":"` + reason + `"}}`
				}
				return http.StatusOK, events(completed(""))
			})
			for _, want := range []int{2, 1} {
				if _, bodies, err := s.generate(request); err != nil || len(bodies) != want {
					t.Errorf("got %v after %d requests, want a reply after %d", err, len(bodies), want)
				}
			}
		})
	}
}
