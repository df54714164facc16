package responsestest_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/causyne/causyne/providers-plugins/responses/responsestest"
	"github.com/causyne/causyne/sdk/plugintest"
)

// The conformance suite proves nothing unless the dialect can refuse.
func TestOneFaultSpoilsARequest(t *testing.T) {
	good := `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"input":[
		{"type":"reasoning","id":"rs_1","summary":[{"text":"hm"}],"encrypted_content":"` + plugintest.Sign("openai-responses", "rs_1hm") + `"},
		{"type":"function_call","id":"fc_1","call_id":"a","name":"read","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":""}]}`
	hear := func(body string) error {
		_, err := responsestest.Dialect{}.Hear(httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/responses", nil), []byte(body))
		return err
	}
	if err := hear(good); err != nil {
		t.Fatal(err)
	}
	for _, fault := range []struct{ from, to string }{
		{`"a","output"`, `"b","output"`},
		{`"fc_1"`, `"toolu_1"`},
		{`,"output":""`, ``},
		{`{"type":"function_call",`, `{"type":"message","role":"user","content":"hi"},{"type":"function_call",`},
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
