package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

var tools = []sdk.ToolDefinition{
	{Name: "read", Description: "Reads a file", Parameters: json.RawMessage(`{ "type": "object" }`)},
	{Name: "shell", Parameters: json.RawMessage(`{"type":"object"}`)},
}

func withOptions(options string) sdk.Endpoint {
	return sdk.Endpoint{Name: "work", Options: json.RawMessage(options)}
}

func TestARequestHoldsNothingThatItDoesNotNeed(t *testing.T) {
	got, _ := serve(t, sayOK).exchange(sdk.Request{System: "Be brief.", Tools: tools[:1], Messages: []sdk.Message{user("a<b && é")}})
	wantEqual(t, `{"model":"m",`+
		`"tools":[{"type":"function","function":{"name":"read","description":"Reads a file","parameters":{"type":"object"}}}],`+
		`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"a<b && é"}],`+
		`"stream":true,"stream_options":{"include_usage":true}}`, string(got.body))
}

func TestAwkwardHistoryIsMadeAcceptable(t *testing.T) {
	failed := result("b", "no such tool")
	failed.Parts[0].Result.IsError = true
	got, _ := serve(t, sayOK).exchange(sdk.Request{Messages: []sdk.Message{
		{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: "one"}, {Text: ""}, {Text: "bad \xff"}}},
		assistant(sdk.Part{Text: "cut while thinking", Reasoning: true}),
		user("go on"),
		assistant(call("a", "read", ""), call("b", "multi_tool.use"+strings.Repeat("é", 60), `{"n":1}`)),
		result("a", ""),
		failed,
	}})
	wantMessages(t, got.messages,
		`{"role":"user","content":"one\n\nbad \ufffd"}`,
		`{"role":"user","content":"go on"}`,
		`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}},`+
			`{"id":"b","type":"function","function":{"name":"multi_tool_use`+strings.Repeat("_", 50)+`","arguments":"{\"n\":1}"}}]}`,
		`{"role":"tool","tool_call_id":"a","content":""}`,
		`{"role":"tool","tool_call_id":"b","content":"Error: no such tool"}`,
	)
}

func TestEachRequestAppendsToTheOneBefore(t *testing.T) {
	thought := sdk.Part{Text: "hm", Reasoning: true, Opaque: []byte(`{"reasoning":true,"reasoning_details":[{"z":1,"y":2,"x":3}]}`)}
	s := serve(t, sayOK)
	request := sdk.Request{System: "Be brief.", Tools: tools}
	var before string
	for _, step := range [][]sdk.Message{
		{user("look")},
		{assistant(thought, call("a", "read", `{}`), call("b", "read", `{}`)), result("a", "", cat), result("b", "text")},
		{assistant(call("c", "read", `{}`)), result("c", "", dog)},
		{user("stop that")},
		{assistant(thought, sdk.Part{Text: "A cat."}), user("thanks")},
	} {
		request.Messages = append(request.Messages, step...)
		got, _ := s.exchange(request)
		if !strings.HasPrefix(string(got.body), before) {
			t.Fatalf("the request\n%s\ndoes not begin with\n%s", got.body, before)
		}
		before, _, _ = strings.Cut(string(got.body), `],"stream"`)
	}
}

func TestFieldsBesideThePrompt(t *testing.T) {
	const streaming = `"stream":true,"stream_options":{"include_usage":true}`
	for name, test := range map[string]struct {
		request sdk.Request
		want    string
	}{
		"a limit": {sdk.Request{MaxOutputTokens: 9}, `,"max_tokens":9,` + streaming},
		"a limit for OpenAI": {
			sdk.Request{MaxOutputTokens: 9, Endpoint: sdk.Endpoint{Origin: "https://api.openai.com"}},
			`,"max_completion_tokens":9,` + streaming,
		},
		"the user's limit, under the other name": {
			sdk.Request{MaxOutputTokens: 9, Endpoint: withOptions(`{"body":{"max_completion_tokens":5}}`)},
			`,"max_completion_tokens":5,` + streaming,
		},
		"added": {
			sdk.Request{Endpoint: withOptions(`{"body": {"temperature": 0, "reasoning": {"effort": "low"}}}`)},
			`,"reasoning":{"effort":"low"},` + streaming + `,"temperature":0`,
		},
		"removed":      {sdk.Request{Endpoint: withOptions(`{"body":{"stream_options":null}}`)}, `,"stream":true`},
		"all removed":  {sdk.Request{Endpoint: withOptions(`{"body":{"stream":null}}`)}, ``},
		"not streamed": {sdk.Request{Endpoint: withOptions(`{"body":{"stream":false}}`)}, `,"stream":false`},
		"for tools, when there are none": {
			sdk.Request{Endpoint: withOptions(`{"firstToolChoice":"required","body":{"tool_choice":"auto","parallel_tool_calls":false}}`)},
			`,` + streaming,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := serve(t, sayOK).exchange(test.request)
			wantEqual(t, `{"model":"m","messages":[{"role":"user","content":"hi"}]`+test.want+`}`, string(got.body))
		})
	}
}

func TestOnlyTheFirstRequestOfATurnForcesACall(t *testing.T) {
	type offer struct {
		Choice string
		Tools  int
	}
	first := []sdk.Message{user("go")}
	// The image puts a user's message last on the wire.
	later := []sdk.Message{user("go"), assistant(call("a", "read", "{}")), result("a", "", cat)}
	s := serve(t, sayOK)
	for _, test := range []struct {
		choice   string
		messages []sdk.Message
		want     offer
	}{
		{"required", first, offer{`"required"`, 2}},
		{"required", later, offer{"", 2}},
		{"shell", first, offer{`"required"`, 1}},
		{"shell", later, offer{"", 2}},
		{"shell", append(later, assistant(sdk.Part{Text: "done"}), user("again")), offer{`"required"`, 1}},
		{"absent", first, offer{"", 2}},
	} {
		got, _ := s.exchange(sdk.Request{Endpoint: withOptions(`{"firstToolChoice":"` + test.choice + `"}`), Tools: tools, Messages: test.messages})
		offered := string(got.fields["tools"])
		wantEqual(t, test.want, offer{string(got.fields["tool_choice"]), strings.Count(offered, `"name"`)})
		if !strings.Contains(offered, `"shell"`) {
			t.Errorf("%s offered only %s", test.choice, offered)
		}
	}
}

func TestBadOptionsFailBeforeAnyRequest(t *testing.T) {
	s := serve(t, sayOK)
	for options, want := range map[string]string{
		`{"temperature":0}`:        `endpoint "work": json: unknown field "temperature"; openai takes "body"`,
		`{"body":[]}`:              `"body", an object`,
		`{"firstToolChoice":true}`: `"required" or a tool's name`,
		`{"body":{"messages":[]}}`: `"messages" itself; remove it`,
	} {
		_, err := s.generate(sdk.Request{Endpoint: withOptions(options)})
		wantFailure(t, err, sdk.ErrorOther, want)
	}
	wantEqual(t, 0, len(s.received()))
}
