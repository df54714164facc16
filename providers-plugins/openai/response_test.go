package openai_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestTextIsShownAsItArrivesAndKeptWhole(t *testing.T) {
	_, got := serve(t, stream(delta(`"role":"assistant","content":null`), text("Hel"), text("lo ✓"), finish("stop"), done)).exchange(sdk.Request{})
	wantEqual(t, plugintest.Generation{
		Reply:  sdk.Reply{Parts: []sdk.Part{{Text: "Hello ✓"}}},
		Deltas: []sdk.Delta{{Text: "Hel"}, {Text: "lo ✓"}},
	}, got)
}

func TestEveryFramingGivesTheSameReply(t *testing.T) {
	plain := events(text("a"), text("b"), finish("stop"), done)
	for name, body := range map[string]string{
		"comments":                       ": ping\n\n" + strings.ReplaceAll(plain, "\n\n", "\n\n: ping\n\n"),
		"empty events":                   "\n\ndata:\n\n" + strings.ReplaceAll(plain, "\n\n", "\n\n\n\ndata: \n\ndata: {}\n\n"),
		"named keep-alives":              "event: ping\ndata: still here\n\n" + plain,
		"CRLF":                           strings.ReplaceAll(plain, "\n", "\r\n"),
		"a byte-order mark":              "\uFEFF" + plain,
		"no space after the colon":       strings.ReplaceAll(plain, "data: ", "data:"),
		"no final blank line":            strings.TrimSpace(events(text("a"), text("b"), finish("stop"))),
		"a very long line":               events(delta(`"content":"ab","padding":"`+strings.Repeat("x", 1<<20)+`"`), finish("stop")),
		"text with the finish":           events(text("a"), `{"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}`),
		"empty reasons and errors":       events(`{"choices":[{"delta":{"content":"a"},"finish_reason":""}],"error":null}`, text("b"), finish("eos")),
		"an end with no reason":          events(text("ab"), done),
		"a cut after the finish":         events(text("ab"), finish("stop")) + `data: {"usage":{"prompt`,
		"events after the end":           plain + events(text("c")),
		"content as a list":              events(delta(`"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]`), finish("stop")),
		"a message that repeats":         events(text("ab"), `{"choices":[{"message":{"content":"ab"},"finish_reason":"stop"}]}`),
		"one JSON body":                  "\n\n" + `{"choices":[{"message":{"role":"assistant","content":"ab"},"finish_reason":"stop"}]}`,
		"one JSON body with no reason":   `{"choices":[{"message":{"content":"ab"}}]}`,
		"one JSON body with empty delta": `{"choices":[{"delta":{"content":""},"message":{"content":"ab"},"finish_reason":"stop"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			_, got := serve(t, respond(http.StatusOK, body)).exchange(sdk.Request{})
			wantEqual(t, sdk.Reply{Parts: []sdk.Part{{Text: "ab"}}}, got.Reply)
		})
	}
}

func TestPiecesFindTheirCall(t *testing.T) {
	const one, two = `{"n":1}`, `{"n":2}`
	identified := []sdk.Part{call("a", "read", one), call("b", "read", two)}
	anonymous := []sdk.Part{call("", "read", one), call("", "read", two)}
	single := identified[:1]
	for name, test := range map[string]struct {
		pieces []string
		want   []sdk.Part
	}{
		"interleaved, by index": {[]string{
			piece(0, "a", "read", ""), piece(1, "b", "read", `{"n"`), piece(0, "", "", one), piece(1, "", "", `:2}`),
		}, identified},
		"interleaved, by id": {[]string{
			piece(none, "a", "read", `{"n"`), piece(none, "b", "read", `{"n"`), piece(none, "a", "", `:1}`), piece(none, "b", "", `:2}`),
		}, identified},
		"an id at first, then nothing": {[]string{
			piece(none, "a", "read", `{"n"`), piece(none, "", "", `:1}`), piece(none, "b", "read", ""), piece(none, "", "", two),
		}, identified},
		"one index for all":          {[]string{piece(0, "a", "read", one), piece(0, "b", "read", ""), piece(0, "", "", two)}, identified},
		"no ids":                     {[]string{piece(0, "", "read", ""), piece(1, "", "read", two), piece(0, "", "", one)}, anonymous},
		"no ids, and one index":      {[]string{piece(0, "", "read", one), piece(0, "", "read", two)}, anonymous},
		"neither ids nor indexes":    {[]string{piece(none, "", "read", one), piece(none, "", "read", ""), piece(none, "", "", two)}, anonymous},
		"indexes far apart":          {[]string{piece(7, "a", "read", one), piece(1<<40, "b", "read", two)}, identified},
		"an index only later":        {[]string{piece(none, "a", "read", ""), piece(0, "", "", one)}, single},
		"a new index for each piece": {[]string{piece(0, "a", "read", `{"n"`), piece(1, "a", "", `:1}`)}, single},
		"a new id for each piece":    {[]string{piece(0, "a", "read", `{"n"`), piece(0, "z", "", `:1}`)}, single},
		"the name in each piece":     {[]string{piece(0, "a", "read", `{"n"`), piece(0, "a", "read", `:1}`), piece(0, "a", "read", "")}, single},
		"the name in pieces":         {[]string{piece(0, "a", "re", ""), piece(0, "", "ad", ""), piece(0, "", "", one)}, single},
		"the name last":              {[]string{piece(0, "a", "", one), piece(0, "", "read", "")}, single},
		"the whole call once more":   {[]string{piece(0, "a", "read", `{"n"`), piece(0, "", "", `:1}`), piece(0, "a", "read", one)}, single},
		"an empty call at the end":   {[]string{piece(0, "a", "read", one), piece(1, "", "", "")}, single},
		"one id for all": {
			[]string{piece(0, "a", "read", ""), piece(1, "a", "read", ""), piece(0, "a", "", one), piece(1, "a", "", two)},
			[]sdk.Part{call("a", "read", one), call("a", "read", two)},
		},
		"two tools, and no labels": {
			[]string{piece(none, "", "list", ""), piece(none, "", "read", one)},
			[]sdk.Part{call("", "list", ""), call("", "read", one)},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := serve(t, stream(append(test.pieces, finish("tool_calls"), done)...)).exchange(sdk.Request{})
			wantEqual(t, sdk.Reply{Parts: test.want}, got.Reply)
		})
	}
}

func TestArgumentsArePassedOnAsWritten(t *testing.T) {
	for sent, want := range map[string]string{
		`""`:            ``,
		`null`:          ``,
		`"null"`:        `null`,
		`{"n": 1}`:      `{"n": 1}`,
		`[1]`:           `[1]`,
		`"{\"n\": oh}"`: `{"n": oh}`,
	} {
		t.Run(sent, func(t *testing.T) {
			chunk := delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":` + sent + `}}]`)
			_, got := serve(t, stream(chunk, finish("tool_calls"), done)).exchange(sdk.Request{})
			wantEqual(t, []sdk.Part{call("a", "read", want)}, got.Parts)
		})
	}
}

func TestTheFinishDecidesWhichCallsMayRun(t *testing.T) {
	whole, kept := piece(0, "a", "read", `{}`), []sdk.Part{call("a", "read", `{}`)}
	for name, test := range map[string]struct {
		events []string
		want   sdk.Reply
	}{
		"stop, with a whole call":      {[]string{whole, finish("stop")}, sdk.Reply{Parts: kept}},
		"no reason, with a whole call": {[]string{whole}, sdk.Reply{Parts: kept}},
		"length, with a cut call": {
			[]string{whole, piece(1, "b", "shell", `{"command":"rm -r /tmp`), finish("length")},
			sdk.Reply{Parts: kept, Stop: sdk.StopLength},
		},
		"length, with a cut call that the server closed": {
			[]string{whole, piece(1, "b", "shell", `{"command":"rm -r /tmp"}`), finish("length")},
			sdk.Reply{Parts: kept, Stop: sdk.StopLength},
		},
		"length, with two open calls": {
			[]string{text("So"), piece(0, "a", "read", ""), piece(1, "b", "read", `{`), finish("length")},
			sdk.Reply{Parts: []sdk.Part{{Text: "So"}}, Stop: sdk.StopLength},
		},
		"length, and then stop": {[]string{whole, finish("length"), finish("stop")}, sdk.Reply{Stop: sdk.StopLength}},
		"a filter":              {[]string{whole, finish("content_filter")}, sdk.Reply{Stop: sdk.StopFiltered}},
		"a refusal": {
			[]string{delta(`"refusal":"No."`), finish("stop")},
			sdk.Reply{Parts: []sdk.Part{{Text: "No."}}, Stop: sdk.StopFiltered},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := serve(t, stream(append(test.events, done)...)).exchange(sdk.Request{})
			wantEqual(t, test.want, got.Reply)
		})
	}
}

func TestOneJSONBodyKeepsItsCallsApart(t *testing.T) {
	_, got := serve(t, respond(http.StatusOK, `{
		"choices": [{"finish_reason": "tool_calls", "message": {"content": "Both.", "tool_calls": [
			{"function": {"name": "list", "arguments": ""}}, {"function": {"name": "list", "arguments": "{}"}}]}}],
		"usage": {"prompt_tokens": 9, "completion_tokens": 4}}`)).exchange(sdk.Request{})
	wantEqual(t, plugintest.Generation{
		Reply: sdk.Reply{
			Parts: []sdk.Part{{Text: "Both."}, call("", "list", ""), call("", "list", "{}")},
			Usage: &sdk.Usage{InputTokens: 9, OutputTokens: 4},
		},
		Deltas: []sdk.Delta{{Text: "Both."}},
	}, got)
}

func TestUsageIsReadAfterTheFinish(t *testing.T) {
	for usage, want := range map[string]*sdk.Usage{
		`null`: nil,
		`{"prompt_tokens":0,"completion_tokens":0}`:                               nil,
		`{"prompt_tokens":90,"completion_tokens":5,"prompt_tokens_details":null}`: {InputTokens: 90, OutputTokens: 5},
		`{"prompt_tokens":90,"completion_tokens":5,"total_tokens":120}`:           {InputTokens: 90, OutputTokens: 30},
		`{"prompt_tokens":90,"completion_tokens":5,"prompt_cache_hit_tokens":64}`: {InputTokens: 90, OutputTokens: 5, CacheReadTokens: 64},
		`{"prompt_tokens":90,"prompt_tokens_details":{"cached_tokens":64,"cache_write_tokens":8}}`: {
			InputTokens: 90, CacheReadTokens: 64, CacheWriteTokens: 8,
		},
	} {
		t.Run(usage, func(t *testing.T) {
			_, got := serve(t, stream(text("a"), finish("stop"), `{"choices":[],"usage":`+usage+`}`, delta(""), done)).exchange(sdk.Request{})
			wantEqual(t, want, got.Usage)
		})
	}
}

func TestAnUnfinishedAnswerIsRetriedAndGivesNoCall(t *testing.T) {
	whole := events(piece(0, "a", "read", `{}`))
	for name, answer := range map[string]answer{
		"nothing":              respond(http.StatusOK, ""),
		"only the end":         stream(done),
		"closed after a text":  stream(text("a")),
		"closed after a call":  respond(http.StatusOK, whole),
		"closed in an event":   respond(http.StatusOK, whole+`data: {"choi`),
		"a neat end in a call": stream(piece(0, "a", "read", `{"n`), done),
		"a damaged event":      stream(piece(0, "a", "read", `{`), `{"choices":[{"del`, piece(0, "", "", `}`), finish("stop"), done),
		"half a JSON body":     respond(http.StatusOK, `{"choices":[{"message":`),
		"no response":          func(http.ResponseWriter, received) { panic(http.ErrAbortHandler) },
		"a broken connection": func(w http.ResponseWriter, _ received) {
			fmt.Fprint(w, whole)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := serve(t, answer).generate(sdk.Request{})
			wantFailure(t, err, sdk.ErrorNetwork, "")
			wantEqual(t, nil, got.Parts)
		})
	}
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	if testing.Short() {
		t.Skip("it goes through many megabytes")
	}
	filler := strings.Repeat("x", 64<<10)
	for name, test := range map[string]struct{ start, repeated string }{
		"text":          {"", events(text(filler))},
		"reasoning":     {"", events(delta(`"reasoning":"` + filler + `"`))},
		"details":       {"", events(delta(`"reasoning_details":[{"data":""}` + strings.Repeat(`,{"data":""}`, 100) + `]`))},
		"arguments":     {"", events(piece(0, "", "", filler))},
		"calls":         {"", events(piece(none, "", "read", "{}"))},
		"one line":      {"data: ", filler},
		"one JSON body": {`{"id":"`, filler},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := serve(t, func(w http.ResponseWriter, _ received) {
				for _, err := fmt.Fprint(w, test.start); err == nil; {
					_, err = fmt.Fprint(w, test.repeated)
				}
			}).generate(sdk.Request{})
			wantFailure(t, err, sdk.ErrorOther, "max_tokens")
		})
	}
}

func TestCancellingClosesTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	closed := make(chan struct{})
	plugin := plugintest.Start(t, plugintest.Options{Egress: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(closed)
		fmt.Fprint(w, events(text("a")))
		w.(http.Flusher).Flush()
		cancel()
		<-r.Context().Done()
	})})
	if _, err := plugin.Generate(ctx, "openai", sdk.Request{Model: "m", Messages: []sdk.Message{user("hi")}}); err == nil {
		t.Error("a cancelled request gave a reply")
	}
	<-closed
}
