package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRunFailsUnlessEveryOutputComesBack(t *testing.T) {
	const task = `{"role":"user","content":"echo step-1, then echo step-2"}`
	result := func(id, content string) string {
		return fmt.Sprintf(`,{"role":"tool","tool_call_id":%q,"content":%q}`, id, content)
	}
	first := task + result("call_1", "step-1\n")
	second := first + result("call_2", "step-2\n")

	for _, tc := range []struct {
		name      string
		histories []string
		wantErr   string
	}{
		{"all outputs", []string{task, first, second}, ""},
		{"no result", []string{task, task, second}, "step 1"},
		{"only the previous result", []string{task, first, first}, "step 2"},
		{"a refusal that quotes the command", []string{task, first, first + result("call_2", "denied: echo step-2")}, "step 2"},
		{"an early exit", []string{task, first}, "2 of 3"},
		{"a request too many", []string{task, first, second, second}, "after all 2 steps"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := &script{steps: causyne("").echoes(2), atLastStep: func() {}}
			for _, history := range tc.histories {
				body := strings.NewReader(`{"messages":[` + history + `]}`)
				s.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/v1/chat/completions", body))
			}
			_, err := s.outcome()
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Errorf("got error %v, want %q", err, tc.wantErr)
			}
		})
	}
}
