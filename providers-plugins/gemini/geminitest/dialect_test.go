package geminitest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOneFaultIsEnoughToBeRefused(t *testing.T) {
	const valid = `{"generationConfig":{"thinkingConfig":{"thinkingLevel":"LOW"}},
		"tools":[{"functionDeclarations":[{"name":"f","parametersJsonSchema":{"type":"object"}}]}],"contents":[
		{"role":"user","parts":[{"text":"Go."}]},
		{"role":"model","parts":[{"functionCall":{"name":"f"},"thoughtSignature":"skip_thought_signature_validator"}]},
		{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}]}`
	hear := func(body string) error {
		r := httptest.NewRequest(http.MethodPost, "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse", nil)
		_, err := Dialect{}.Hear(r, []byte(body))
		return err
	}
	if err := hear(valid); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{`"Go."`, `""`, "no such part"},
		{foreignSignature, ``, "missing a thought_signature"},
		{foreignSignature, `eA==`, "corrupted"},
		{`"f","response"`, `"g","response"`, "followed by"},
		{`{"functionResponse"`, `{"text":"x"},{"functionResponse"`, "followed by"},
		{`"object"`, `"object","$defs":{}`, "unknown field"},
		{`"LOW"`, `"MEDIUM"`, "no thinking level"},
		{`"LOW"`, `"LOW","thinkingBudget":512`, "not both"},
	} {
		if err := hear(strings.ReplaceAll(valid, c.from, c.to)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s, got %v, want %q", c.to, err, c.want)
		}
	}
}
