// Package geminitest imitates Google's Gemini API, and refuses what it is documented to refuse.
package geminitest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

// Dialect is the Gemini API, for [plugintest.Imitate]. It is served below /v1beta as well as /v1.
type Dialect struct{}

var _ plugintest.Dialect = Dialect{}

// sign covers the thoughts that led to a part, so that they too must come back unchanged.
func sign(thoughts string) string { return plugintest.Sign("gemini", thoughts) }

func chunk(p part, rest, usage string) plugintest.Event {
	return plugintest.Event{Data: fmt.Appendf(nil,
		`{"candidates":[{"content":{"role":"model","parts":[%s]}%s}],"usageMetadata":{%s}}`, plugintest.JSON(p), rest, usage)}
}

// Say signs a reply's first call or, if it has none, an empty text at its end. Calls have no ids.
func (Dialect) Say(_ plugintest.Heard, reply sdk.Reply) (content, finish []plugintest.Event) {
	u := cmp.Or(reply.Usage, &sdk.Usage{InputTokens: 10, OutputTokens: 5})
	usage := fmt.Sprintf(`"promptTokenCount":%d`, u.InputTokens)
	thoughts, signed := "", false
	for _, p := range reply.Parts {
		if p.Call == nil {
			for _, half := range plugintest.Halves(p.Text) {
				content = append(content, chunk(part{Text: &half, Thought: p.Reasoning}, "", usage))
			}
			if p.Reasoning {
				thoughts += p.Text
			}
			continue
		}
		said := part{Call: &call{Name: p.Call.Name, Args: p.Call.Arguments}}
		if !json.Valid(said.Call.Args) {
			said.Call.Args = json.RawMessage(`{}`)
		}
		if !signed {
			said.Signature, signed = sign(thoughts), true
		}
		content = append(content, chunk(said, "", usage))
	}
	last := part{Text: new("")}
	if !signed {
		last.Signature = sign(thoughts)
	}
	reason := map[sdk.Stop]string{sdk.StopComplete: "STOP", sdk.StopLength: "MAX_TOKENS", sdk.StopFiltered: "SAFETY"}[reply.Stop]
	usage += fmt.Sprintf(`,"cachedContentTokenCount":%d,"thoughtsTokenCount":%d,"candidatesTokenCount":%d`,
		u.CacheReadTokens, u.OutputTokens/2, u.OutputTokens-u.OutputTokens/2)
	return content, []plugintest.Event{chunk(last, fmt.Sprintf(`,"finishReason":%q`, reason), usage)}
}

func problem(code int, status, message string) (int, []byte) {
	return code, fmt.Appendf(nil, `{"error":{"code":%d,"message":%s,"status":%q}}`, code, plugintest.JSON(message), status)
}

// Break implements [plugintest.Dialect].
func (d Dialect) Break(message string) plugintest.Event {
	_, body := d.Refuse(sdk.ErrorServer, message)
	return plugintest.Event{Data: body}
}

// Refuse implements [plugintest.Dialect].
func (Dialect) Refuse(kind sdk.ErrorKind, message string) (status int, body []byte) {
	switch kind {
	case sdk.ErrorRateLimit:
		return problem(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota: "+message)
	case sdk.ErrorServer:
		return problem(http.StatusServiceUnavailable, "UNAVAILABLE", message)
	case sdk.ErrorAuth:
		message = "API key not valid: " + message
	case sdk.ErrorTooLong:
		message = "The input token count exceeds the maximum: " + message
	}
	return problem(http.StatusBadRequest, "INVALID_ARGUMENT", message)
}

// List gives two models a page, however many were asked for. The first is one for embeddings.
func (Dialect) List(r *http.Request, models []sdk.Model) ([]byte, error) {
	if !matches(`^/v1(beta)?/models$`, r.URL.Path) {
		return nil, fmt.Errorf("no such path: %s", r.URL.Path)
	}
	type model struct {
		Name    string   `json:"name"`
		Window  int64    `json:"inputTokenLimit"`
		Methods []string `json:"supportedGenerationMethods"`
	}
	all := []model{{"models/gemini-embedding-001", 2048, []string{"embedContent"}}}
	for _, m := range models {
		all = append(all, model{"models/" + m.ID, m.ContextWindow, []string{"generateContent", "countTokens"}})
	}
	pages := slices.Collect(slices.Chunk(all, 2))
	n, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("pageToken"), "0"))
	if err != nil || n < 0 || n >= len(pages) {
		return nil, fmt.Errorf("invalid page token in %s", r.URL.RawQuery)
	}
	page := struct {
		Models []model `json:"models"`
		Next   string  `json:"nextPageToken,omitempty"`
	}{Models: pages[n]}
	if n+1 < len(pages) {
		page.Next = strconv.Itoa(n + 1)
	}
	return json.Marshal(page)
}
