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

// A step is a call that the script makes, and the test of its result.
type step struct {
	tool, arguments string
	good            func(result string) bool
}

// endsWithLine wants a whole line, since a refusal may quote the command, and with it the output.
func endsWithLine(line string) func(string) bool {
	return func(result string) bool { return strings.HasSuffix("\n"+strings.TrimSpace(result), "\n"+line) }
}

// A script stands in for the model during one run. It answers each request with a step, and the one after the last with text.
type script struct {
	steps []step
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
	d, known := dialects[r.URL.Path]
	if r.Method != http.MethodPost || !known {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = s.receive(w, r, d)
	}
	if s.err != nil {
		// Agents do not retry this status, so the run ends at once.
		http.Error(w, s.err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if n := len(s.seen.arrivals); n <= len(s.steps) {
		fmt.Fprintf(w, d.call, callID(n), s.steps[n-1].tool, s.steps[n-1].arguments)
		return
	}
	s.atLastStep()
	fmt.Fprint(w, d.answer)
}

func (s *script) receive(w http.ResponseWriter, r *http.Request, d dialect) error {
	s.body.Reset()
	if _, err := s.body.ReadFrom(http.MaxBytesReader(w, r.Body, maxRequestBytes)); err != nil {
		return fmt.Errorf("reading a request: %w", err)
	}
	n := len(s.seen.arrivals)
	s.seen.arrivals = append(s.seen.arrivals, time.Now())
	switch {
	case n == 0:
		s.seen.firstBytes = s.body.Len()
		return nil
	case n > len(s.steps):
		return fmt.Errorf("a request came after all %d steps and the final answer", len(s.steps))
	}
	// Only the last result is decoded, so that the server's cost does not grow with the history.
	start := bytes.LastIndex(s.body.Bytes(), []byte(d.result))
	if start < 0 {
		return fmt.Errorf("step %d: the request holds no tool result", n)
	}
	var result struct {
		ToolCallID      string `json:"tool_call_id"`
		CallID          string `json:"call_id"`
		Content, Output string
	}
	if err := json.NewDecoder(bytes.NewReader(s.body.Bytes()[start:])).Decode(&result); err != nil {
		return fmt.Errorf("step %d: reading the tool result: %w", n, err)
	}
	if id, text := result.ToolCallID+result.CallID, result.Content+result.Output; id != callID(n) || !s.steps[n-1].good(text) {
		return fmt.Errorf("step %d: %s gave %.500q", n, id, text)
	}
	return nil
}

// outcome fails unless every step's output came back.
func (s *script) outcome() (transcript, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && len(s.seen.arrivals) <= len(s.steps) {
		return transcript{}, fmt.Errorf("the agent made %d of %d requests", len(s.seen.arrivals), len(s.steps)+1)
	}
	return s.seen, s.err
}

func callID(step int) string { return fmt.Sprintf("call_%d", step) }
