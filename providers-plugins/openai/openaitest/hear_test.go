package openaitest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/causyne/causyne/providers-plugins/openai/openaitest"
	"github.com/causyne/causyne/sdk/plugintest"
)

// The conformance suite proves nothing unless the dialect can refuse.
func TestOneFaultSpoilsARequest(t *testing.T) {
	good := `{"model":"m","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","reasoning_details":[{"text":"hm","signature":"` + plugintest.Sign("openai", "hm") + `"}],
		 "tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":""}]}`
	hear := func(body string) error {
		_, err := openaitest.Dialect{}.Hear(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/chat/completions", nil), []byte(body))
		return err
	}
	if err := hear(good); err != nil {
		t.Fatal(err)
	}
	for _, fault := range []struct{ from, to string }{
		{`"tool_call_id":"a"`, `"tool_call_id":"b"`},
		{`{"role":"tool",`, `{"role":"user","content":"wait"},{"role":"tool",`},
		{`,"content":"hi"`, ``},
		{`"content":""`, `"content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}}]`},
		{`"model"`, `"extra":1,"model"`},
		{`"hm"`, `"hm "`},
		{`"name":"read"`, `"name":"re.ad"`},
		{`"a"`, `"` + strings.Repeat("a", 65) + `"`},
	} {
		if hear(strings.ReplaceAll(good, fault.from, fault.to)) == nil {
			t.Errorf("%s was accepted in place of %s", fault.to, fault.from)
		}
	}
}
