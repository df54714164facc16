package anthropictest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOneFaultIsEnoughToBeRefused(t *testing.T) {
	const valid = `{"model":"claude-opus-5","max_tokens":2000,"stream":true,"thinking":{"type":"adaptive"},"messages":[
		{"role":"user","content":[{"type":"text","text":"Go."}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"read","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]}`
	hear := func(body string) error {
		r := httptest.NewRequest(http.MethodPost, "/v1/messages", nil)
		r.Header.Set("Anthropic-Version", "2023-06-01")
		_, err := Dialect{}.Hear(r, []byte(body))
		return err
	}
	if err := hear(valid); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{`"stream"`, `"streams"`, "unknown field"},
		{`"Go."`, `" "`, "blank"},
		{`"a"`, `"a:0"`, "legal id"},
		{`"tool_use_id":"a"`, `"tool_use_id":"b"`, "no result"},
		{`{"type":"tool_result"`, `{"type":"text","text":"x"},{"type":"tool_result"`, "no result"},
		{`{"type":"tool_use"`, `{"type":"thinking","thinking":"x","signature":""},{"type":"tool_use"`, "signature"},
		{`"adaptive"`, `"enabled","budget_tokens":1024`, "not supported"},
		{`claude-opus-5`, `claude-haiku-4-5-20251001`, "not supported"},
		{`{"type":"text"`, strings.Repeat(`{"type":"text","text":"x","cache_control":{"type":"ephemeral"}},`, 5) + `{"type":"text"`, "at most 4"},
	} {
		if err := hear(strings.ReplaceAll(valid, c.from, c.to)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s, got %v, want %q", c.to, err, c.want)
		}
	}
}
