package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

const maxRequestBytes = 64 << 20

const (
	chunkFormat = `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}` + "\n\n"
	callFormat  = `{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]}`
	streamEnd   = `data: {"object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":10,"total_tokens":1010}}` +
		"\n\ndata: [DONE]\n\n"
)

// A script stands in for the model during one run. It answers each request with an echo call, and
// the request after the last step with text.
type script struct {
	tool  string
	steps int
	// atLastStep runs while the agent waits for its final answer, outside every timed span.
	atLastStep func()

	mu   sync.Mutex
	body bytes.Buffer
	seen transcript
	err  error
}

// A transcript is what the server saw of a run.
type transcript struct {
	// arrivals holds the time at which each request had been read in full.
	arrivals   []time.Time
	firstBytes int
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.receive(w, r)
	}
	if s.err != nil {
		// Agents do not retry this status, so the run ends at once.
		http.Error(w, s.err.Error(), http.StatusBadRequest)
		return
	}

	delta, finish := `{"role":"assistant","content":"Done."}`, `"stop"`
	if step := len(s.seen.arrivals); step <= s.steps {
		// The command differs each time because an agent may stop on a repeated call.
		arguments := fmt.Sprintf(`{"command":"echo %s"}`, output(step))
		delta, finish = fmt.Sprintf(callFormat, callID(step), s.tool, arguments), `"tool_calls"`
	} else {
		s.atLastStep()
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, chunkFormat+chunkFormat+streamEnd, delta, "null", "{}", finish)
}

func (s *script) receive(w http.ResponseWriter, r *http.Request) error {
	s.body.Reset()
	if _, err := s.body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
		return fmt.Errorf("reading a request: %w", err)
	}
	step := len(s.seen.arrivals)
	s.seen.arrivals = append(s.seen.arrivals, time.Now())
	switch {
	case step == 0:
		s.seen.firstBytes = s.body.Len()
		return nil
	case step > s.steps:
		return fmt.Errorf("a request came after all %d steps and the final answer", s.steps)
	}
	return checkResult(s.body.Bytes(), step)
}

// checkResult decodes only the last tool message, so that its cost does not grow with the history.
// The marker cannot occur inside a JSON string, where its quotes would be escaped. It presumes compact
// JSON with the role first; any other encoding fails the run.
func checkResult(request []byte, step int) error {
	start := bytes.LastIndex(request, []byte(`{"role":"tool"`))
	if start < 0 {
		return fmt.Errorf("step %d: the request holds no tool result", step)
	}
	var result struct {
		ID      string `json:"tool_call_id"`
		Content string `json:"content"`
	}
	if err := json.NewDecoder(bytes.NewReader(request[start:])).Decode(&result); err != nil {
		return fmt.Errorf("step %d: reading the tool result: %w", step, err)
	}
	// Equality, since a refusal may quote the command, and with it the output.
	if result.ID != callID(step) || strings.TrimSpace(result.Content) != output(step) {
		return fmt.Errorf("step %d: want %q from %s, got %q from %s", step, output(step), callID(step), result.Content, result.ID)
	}
	return nil
}

// outcome fails unless every step's output came back.
func (s *script) outcome() (transcript, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && len(s.seen.arrivals) <= s.steps {
		return transcript{}, fmt.Errorf("the agent made %d of %d requests", len(s.seen.arrivals), s.steps+1)
	}
	return s.seen, s.err
}

func callID(step int) string { return fmt.Sprintf("call_%d", step) }
func output(step int) string { return fmt.Sprintf("step-%d", step) }
