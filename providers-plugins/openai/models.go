package openai

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// maxListSize leaves room for gateways, which describe hundreds of models at length.
const maxListSize = 16 << 20

// modelList is the answer to /models, or the bare list that some servers give.
type modelList struct {
	Data []listedModel `json:"data"`
}

func (l *modelList) UnmarshalJSON(value []byte) error {
	if value[0] == '[' {
		return json.Unmarshal(value, &l.Data)
	}
	type fields modelList
	return json.Unmarshal(value, (*fields)(l))
}

// listedModel has each server's name for the context window. OpenAI gives none.
type listedModel struct {
	ID               string `json:"id"`
	OwnedBy          string `json:"owned_by"`
	MaxModelLen      tokens `json:"max_model_len"`      // vLLM
	ContextLength    tokens `json:"context_length"`     // OpenRouter
	ContextWindow    tokens `json:"context_window"`     // Groq
	MaxContextLength tokens `json:"max_context_length"` // Mistral
	Meta             struct {
		// Its neighbour n_ctx_train is what the model could take, not what the server does.
		NCtx tokens `json:"n_ctx"` // llama.cpp
	} `json:"meta"`
}

// tokens is a count that is 0 unless the server wrote a positive number, so that an odd one does not spoil the list.
type tokens int64

func (t *tokens) UnmarshalJSON(value []byte) error {
	var count json.Number
	if json.Unmarshal(value, &count) == nil {
		n, _ := count.Int64()
		*t = tokens(max(n, 0))
	}
	return nil
}

// Models lists the endpoint's models, each with the window that the server really gives it.
func (*provider) Models(ctx context.Context, endpoint sdk.Endpoint) ([]sdk.Model, error) {
	if _, err := parseOptions(endpoint); err != nil {
		return nil, err
	}
	list, err := get[modelList](ctx, endpoint.Client, endpoint.URL+"/models")
	if err != nil {
		return nil, err
	}
	var loaded map[string]tokens
	if slices.ContainsFunc(list.Data, func(m listedModel) bool { return m.OwnedBy == "library" }) {
		loaded = ollamaWindows(ctx, endpoint)
	}
	var models []sdk.Model
	for _, m := range list.Data {
		if m.ID != "" {
			window := cmp.Or(loaded[m.ID], m.Meta.NCtx, m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxContextLength)
			models = append(models, sdk.Model{ID: m.ID, ContextWindow: int64(window)})
		}
	}
	return models, nil
}

// ollamaWindows asks Ollama, whose models are owned by "library", for the windows
// of those that it has loaded. It cuts a longer prompt without a word, and its
// window is often far below the model's.
func ollamaWindows(ctx context.Context, endpoint sdk.Endpoint) map[string]tokens {
	type running struct {
		Models []struct {
			Name          string `json:"name"`
			ContextLength tokens `json:"context_length"`
		} `json:"models"`
	}
	// The models are worth listing without their windows.
	answer, _ := get[running](ctx, endpoint.Client, strings.TrimSuffix(endpoint.URL, "/v1")+"/api/ps")
	windows := map[string]tokens{}
	for _, model := range answer.Models {
		windows[model.Name] = model.ContextLength
	}
	return windows
}

func get[T any](ctx context.Context, client *http.Client, url string) (T, error) {
	var answer T
	response, err := send(ctx, client, http.MethodGet, url, nil)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body := bufio.NewReader(io.LimitReader(response.Body, maxListSize))
	if first, _ := firstCharacter(body); first == '<' {
		return answer, pageError(body)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return answer, failure(sdk.ErrorNetwork, "reading the list of models: %v", err)
	}
	var reported struct{ Error problem }
	if json.Unmarshal(text, &reported) == nil && reported.Error.reported() {
		return answer, reported.Error.failure()
	}
	if json.Unmarshal(text, &answer) != nil {
		return answer, failure(sdk.ErrorOther, "the server's answer is no list of models: %s; %s", excerpt(string(text)), checkURL)
	}
	return answer, nil
}
