package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/sdk"
)

const (
	// engineTimeout starts once the engine is connected, so it leaves out the time that the user takes to approve its host.
	engineTimeout = 15 * time.Second
	// In characters.
	maxQuery, maxTitle, maxSnippet = 1000, 200, 400
	maxHits                        = 10
	maxHitURL                      = 1500
)

func searchInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name:        "web_search",
		Description: "Search the web. Gives titles, URLs and snippets; read a result with web_fetch.",
		Roles:       map[string]sdk.ArgumentRole{"query": sdk.SubjectArgument},
		Shapes:      []sdk.Shape{sdk.ShapeResearch},
	}
}

type searchInput struct {
	Query string `json:"query"`
}

func (w *web) search(ctx context.Context, _ *sdk.Call, in searchInput) (sdk.Result, error) {
	query := strings.TrimSpace(in.Query)
	if length := len([]rune(query)); length == 0 || length > maxQuery {
		return sdk.Result{}, fmt.Errorf("the query has %d characters; give 1 to %d", length, maxQuery)
	}
	var report strings.Builder
	for _, e := range w.settings.engines() {
		hits, err := w.ask(ctx, e, query)
		if err == nil {
			fmt.Fprintf(&report, "Results from %s:\n", e.name)
			for i, h := range hits {
				fmt.Fprintf(&report, "\n%d. %s\n%s\n", i+1, oneLine(h.Title, maxTitle), strings.TrimSpace(h.URL+"\n"+oneLine(h.Snippet, maxSnippet)))
			}
			return sdk.Result{Text: report.String()}, nil
		}
		fmt.Fprintf(&report, "%s failed: %s\n", e.name, oneLine(err.Error(), maxShownLine))
	}
	report.WriteString("No engine gave results.")
	return sdk.Result{Text: report.String(), IsError: true, Fallback: searchInBrowser(query)}, nil
}

// searchInBrowser is the last resort. The host drops it if the browser is not enabled.
func searchInBrowser(query string) *sdk.ToolCall {
	quoted, _ := json.Marshal(query) // a string always can be
	return &sdk.ToolCall{Name: "browser_act", Arguments: fmt.Appendf(nil, `{"actions":[{"type":"search","text":%s}]}`, quoted)}
}

// ask returns at least one hit, or an error.
func (w *web) ask(ctx context.Context, e engine, query string) ([]hit, error) {
	address, err := e.addressFor(query)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { time.AfterFunc(engineTimeout, cancel) },
	})
	response, err := w.send(ctx, request{URL: address}, http.Header{"Accept": {e.accept}})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(status(response) + e.hints[response.StatusCode])
	}
	got, err := readBody(response)
	if err != nil {
		return nil, err
	}
	hits, err := e.parse(got.text())
	if err != nil {
		return nil, err
	}
	if hits = usable(hits); len(hits) == 0 {
		return nil, errors.New("it found nothing")
	}
	return hits, nil
}

// usable keeps the first hits that lead to web pages, each once.
func usable(hits []hit) []hit {
	var kept []hit
	for _, h := range hits {
		address, err := sdk.ParseWebURL(h.URL)
		if err != nil || len(h.URL) > maxHitURL || len(kept) == maxHits {
			continue
		}
		h.URL = address.String()
		if !slices.ContainsFunc(kept, func(other hit) bool { return other.URL == h.URL }) {
			kept = append(kept, h)
		}
	}
	return kept
}
