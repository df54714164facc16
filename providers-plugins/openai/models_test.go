package openai_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

// list asks for the models of a server that has the given pages.
func list(t *testing.T, pages map[string]string) ([]sdk.Model, error) {
	t.Helper()
	mux := http.NewServeMux()
	for path, body := range pages {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	return plugintest.Start(t, plugintest.Options{Egress: mux}).Models(t.Context(), "openai", sdk.Endpoint{})
}

func TestModelsComeWithTheWindowThatTheServerGives(t *testing.T) {
	const ollama = `{"data":[{"id":"m","owned_by":"library"}]}`
	for name, test := range map[string]struct {
		models, running string
		window          int64
	}{
		"OpenAI":             {models: `{"object":"list","data":[{"id":"m","owned_by":"openai"}]}`},
		"vLLM":               {models: `{"data":[{"id":"m","max_model_len":64}]}`, window: 64},
		"OpenRouter":         {models: `{"data":[{"id":"m","context_length":64}]}`, window: 64},
		"Groq":               {models: `{"data":[{"id":"m","context_window":64}]}`, window: 64},
		"Mistral":            {models: `{"data":[{"id":"m","max_context_length":64}]}`, window: 64},
		"llama.cpp":          {models: `{"data":[{"id":"m","meta":{"n_ctx":64,"n_ctx_train":4096}}]}`, window: 64},
		"Ollama":             {models: ollama, running: `{"models":[{"name":"m","context_length":64}]}`, window: 64},
		"Ollama, not loaded": {models: ollama, running: `{"models":[]}`},
		"Ollama, not saying": {models: ollama},
		"a bare list":        {models: `[{"id":"m","context_length":"64"},{}]`, window: 64},
		"odd windows":        {models: `{"data":[{"id":"m","context_length":"big","max_model_len":-1,"meta":null}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := list(t, map[string]string{"/v1/models": test.models, "/api/ps": test.running})
			if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, []sdk.Model{{ID: "m", ContextWindow: test.window}}, got)
		})
	}
}

func TestAWrongURLIsExplainedWhenListing(t *testing.T) {
	_, err := list(t, nil)
	wantFailure(t, err, sdk.ErrorBadRequest, `"url"`)
	for _, body := range []string{"<html></html>", "it works"} {
		_, err := list(t, map[string]string{"/": body})
		wantFailure(t, err, sdk.ErrorOther, `"url"`)
	}
}

func TestAnErrorInASuccessfulListingIsAnError(t *testing.T) {
	_, err := list(t, map[string]string{"/": `{"error":{"code":401,"message":"who?"}}`})
	wantFailure(t, err, sdk.ErrorAuth, "who?")
}
