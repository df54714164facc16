package openai_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/causyne/causyne/providers-plugins/openai"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, openai.Plugin()) }

// server is a model server with the plugin's process in front of it. It refuses
// the requests that OpenAI refuses, and fails the test for them.
type server struct {
	t      *testing.T
	plugin *plugintest.Process
	answer answer

	mu       sync.Mutex
	requests []received
}

type answer func(http.ResponseWriter, received)

// received is a request to /chat/completions.
type received struct {
	body     []byte
	fields   map[string]json.RawMessage
	messages []json.RawMessage
}

func serve(t *testing.T, answer answer) *server {
	t.Helper()
	s := &server{t: t, answer: answer}
	s.plugin = plugintest.Start(t, plugintest.Options{Egress: s})
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := receive(r)
	if err != nil {
		s.t.Errorf("OpenAI would refuse the request: %v\n%s", err, request.body)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	s.answer(w, request)
}

// received gives the requests since it was last called.
func (s *server) received() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func (s *server) generate(request sdk.Request) (plugintest.Generation, error) {
	if request.Model == "" {
		request.Model = "m"
	}
	if request.Messages == nil {
		request.Messages = []sdk.Message{user("hi")}
	}
	return s.plugin.Generate(s.t.Context(), "openai", request)
}

// exchange makes a request that must succeed at the first try.
func (s *server) exchange(request sdk.Request) (received, plugintest.Generation) {
	s.t.Helper()
	generation, err := s.generate(request)
	requests := s.received()
	if err != nil || len(requests) != 1 {
		s.t.Fatalf("got error %v after %d requests", err, len(requests))
	}
	return requests[0], generation
}

func receive(r *http.Request) (request received, err error) {
	if request.body, err = io.ReadAll(r.Body); err != nil {
		return request, err
	}
	if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Content-Type") != "application/json" {
		return request, fmt.Errorf("%s %s as %q", r.Method, r.URL, r.Header.Get("Content-Type"))
	}
	if err := json.Unmarshal(request.body, &request.fields); err != nil {
		return request, err
	}
	if err := json.Unmarshal(request.fields["messages"], &request.messages); err != nil {
		return request, err
	}
	return request, errors.Join(checkFields(request.fields), checkMessages(request.messages))
}

func checkFields(fields map[string]json.RawMessage) error {
	has := func(name string) bool { return fields[name] != nil }
	switch {
	case !has("model"):
		return errors.New("no model")
	case string(fields["tools"]) == "[]":
		return errors.New("an empty list of tools")
	case (has("tool_choice") || has("parallel_tool_calls")) && !has("tools"):
		return errors.New("a setting for tools without tools")
	case has("stream_options") && string(fields["stream"]) != "true":
		return errors.New("stream_options without stream")
	case has("max_tokens") && has("max_completion_tokens"):
		return errors.New("two output limits")
	}
	return nil
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func checkMessages(messages []json.RawMessage) error {
	var unanswered []string
	for i, text := range messages {
		var m struct {
			Role       string
			Content    json.RawMessage
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID, Type string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
		if err := json.Unmarshal(text, &m); err != nil {
			return err
		}
		answered := slices.Index(unanswered, m.ToolCallID)
		switch {
		case m.Content == nil && len(m.ToolCalls) == 0:
			return fmt.Errorf("message %d has no content", i)
		case m.Role != "user" && bytes.Contains(m.Content, []byte(`"type":"image_url"`)):
			return fmt.Errorf("message %d has an image, and is not the user's", i)
		case m.Role == "tool" && answered < 0:
			return fmt.Errorf("message %d answers no call", i)
		case m.Role == "tool":
			unanswered = slices.Delete(unanswered, answered, answered+1)
		case len(unanswered) > 0:
			return fmt.Errorf("message %d comes before the results of %v", i, unanswered)
		}
		for _, call := range m.ToolCalls {
			if call.Type != "function" || !toolName.MatchString(call.Function.Name) || !json.Valid([]byte(call.Function.Arguments)) {
				return fmt.Errorf("message %d has a bad call", i)
			}
			unanswered = append(unanswered, call.ID)
		}
	}
	if len(messages) == 0 || len(unanswered) > 0 {
		return fmt.Errorf("%d messages, with no results for %v", len(messages), unanswered)
	}
	return nil
}

func respond(status int, body string) answer {
	return func(w http.ResponseWriter, _ received) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func stream(data ...string) answer { return respond(http.StatusOK, events(data...)) }

// sayOK is the answer for tests that look only at the request.
var sayOK = stream(text("ok"), finish("stop"), done)

const done = "[DONE]"

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(fields string) string {
	return `{"choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}],"usage":null}`
}

func text(s string) string { return delta(fmt.Sprintf(`"content":%q`, s)) }

func finish(reason string) string {
	return fmt.Sprintf(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason)
}

// none is the index of a piece that has none.
const none = -1

// piece is a chunk with a piece of a tool call. It leaves out an empty id or name.
func piece(index int, id, name, arguments string) string {
	var fields string
	if index != none {
		fields += fmt.Sprintf(`"index":%d,`, index)
	}
	if id != "" {
		fields += fmt.Sprintf(`"id":%q,"type":"function",`, id)
	}
	if name != "" {
		name = fmt.Sprintf(`"name":%q,`, name)
	}
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{%s"arguments":%q}}]`, fields, name, arguments))
}

func user(text string) sdk.Message {
	return sdk.Message{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: text}}}
}

func assistant(parts ...sdk.Part) sdk.Message {
	return sdk.Message{Role: sdk.RoleAssistant, Parts: parts}
}

func call(id, name, arguments string) sdk.Part {
	return sdk.Part{Call: &sdk.ToolCall{ID: id, Name: name, Arguments: json.RawMessage(arguments)}}
}

func result(id, text string, images ...sdk.Image) sdk.Message {
	return sdk.Message{Role: sdk.RoleTool, Parts: []sdk.Part{{
		Result: &sdk.ToolResult{CallID: id, Name: "read", Text: text, Images: images},
	}}}
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantMessages(t *testing.T, got []json.RawMessage, want ...string) {
	t.Helper()
	var texts []string
	for _, message := range got {
		texts = append(texts, string(message))
	}
	wantEqual(t, want, texts)
}

func wantFailure(t *testing.T, err error, kind sdk.ErrorKind, text string) sdk.ProviderError {
	t.Helper()
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, text) {
		t.Fatalf("got error %#v, want kind %d with %q", err, kind, text)
	}
	return *failure
}
