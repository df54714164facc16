package anthropic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
	"github.com/causyne/causyne/sdk/providerkit"
)

func start(index int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
}

func delta(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, fields)
}

func stop(reason string) string {
	return fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q}}`, reason)
}

const (
	thinkingBlock = `{"type":"thinking","thinking":""}`
	callBlock     = `{"type":"tool_use","id":"a","name":"read","input":{}}`
)

func TestThinkingGoesBackAsItCame(t *testing.T) {
	text := start(1, `{"type":"text","text":"A"}`)
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"redacted": {
			[]string{start(0, `{"type":"redacted_thinking","data":"xyz"}`), text, stop("end_turn")},
			`[{"type":"redacted_thinking","data":"xyz"},{"type":"text","text":"A"}]`,
		},
		"hidden": {
			[]string{start(0, thinkingBlock), delta(0, `"signature":"sig"`), text, stop("end_turn")},
			`[{"type":"thinking","thinking":"","signature":"sig"},{"type":"text","text":"A"}]`,
		},
		"llama.cpp's": {
			[]string{start(0, thinkingBlock), delta(0, `"thinking":"Hm"`), text, delta(0, `"signature":""`), stop("end_turn")},
			`[{"type":"thinking","thinking":"Hm","signature":""},{"type":"text","text":"A"}]`,
		},
		"cut": {[]string{start(0, thinkingBlock), delta(0, `"thinking":"Hm"`), stop("max_tokens")}, `null`},
	} {
		reply, err := streamed(c.events...)
		if got := plugintest.JSON(assistantBlocks(reply.Parts, true)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestStreams(t *testing.T) {
	arguments := func(index int, text string) string { return delta(index, fmt.Sprintf(`"partial_json":%q`, text)) }
	for name, c := range map[string]struct {
		events []string
		stop   sdk.Stop
		want   []string
	}{
		"only the cut call goes": {
			[]string{start(0, callBlock), start(1, callBlock), arguments(1, `{"n":1}`), stop("model_context_window_exceeded")},
			sdk.StopLength,
			[]string{"call read {}"},
		},
		"a refusal runs no call": {
			[]string{start(0, callBlock), start(1, `{"type":"text","text":"No"}`), stop("refusal")},
			sdk.StopFiltered,
			[]string{"assistant: No"},
		},
		"one index for all, and bad arguments": {
			[]string{start(0, callBlock), arguments(0, `{"n":1}`), start(0, callBlock), arguments(0, `{n`), stop("end_turn")},
			sdk.StopComplete,
			[]string{`call read {"n":1}`, "call read {n"},
		},
		"no start, unknown events and a broken end": {
			[]string{delta(0, `"text":"A"`), `{"type":"news"}`, start(1, `{"type":"news"}`), stop("end_turn"), `{"type":"mess`},
			sdk.StopComplete,
			[]string{"assistant: A"},
		},
	} {
		reply, err := streamed(c.events...)
		if got := plugintest.Transcript([]sdk.Message{assistant(reply.Parts...)}); err != nil || reply.Stop != c.stop || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, stop %d, %v", name, got, reply.Stop, err)
		}
	}
}

func TestBadStreamsFail(t *testing.T) {
	_, err := streamed(`{"type":"error","error":{"type":"rate_limit_error","message":"later"}}`)
	wantFailure(t, err, sdk.ErrorRateLimit, "later")
	_, err = streamed(`{"type":"content_bl`, stop("end_turn"))
	wantFailure(t, err, sdk.ErrorNetwork, "malformed")
	_, err = streamed(slices.Repeat([]string{start(0, callBlock)}, providerkit.MaxCalls+1)...)
	wantFailure(t, err, sdk.ErrorOther, "loop")
	_, err = readReply(strings.NewReader(`{"choices":[]}`), func(sdk.Delta) {})
	wantFailure(t, err, sdk.ErrorOther, `"url"`)
}

func TestReplyThatWasNotStreamed(t *testing.T) {
	reply, err := readReply(strings.NewReader(`{"type":"message","stop_reason":"tool_use",
		"content":[{"type":"text","text":"A"},{"type":"tool_use","id":"a","name":"read","input":{"n":1}}]}`), func(sdk.Delta) {})
	if got := plugintest.Transcript([]sdk.Message{assistant(reply.Parts...)}); err != nil || !slices.Equal(got, []string{"assistant: A", `call read {"n":1}`}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBrokenStreamKeepsItsUsage(t *testing.T) {
	reply, err := streamed(`{"type":"message_start","message":{"usage":` +
		`{"input_tokens":5,"cache_read_input_tokens":100,"cache_creation_input_tokens":20,"output_tokens":1}}}`)
	wantFailure(t, err, sdk.ErrorNetwork, "")
	if want := (sdk.Usage{InputTokens: 125, OutputTokens: 1, CacheReadTokens: 100, CacheWriteTokens: 20}); reply.Usage == nil || *reply.Usage != want {
		t.Errorf("got %+v, want %+v", reply.Usage, want)
	}
}

func TestPingsAreProgressOnlyWhileOutputIsHeldBack(t *testing.T) {
	for kind, want := range map[string]int{typeText: 0, typeThinking: 1, typeCall: 1} {
		shown := 0
		d := &draft{show: func(sdk.Delta) { shown++ }}
		d.add(event{Type: "ping"})
		d.begin(0, piece{Type: kind})
		d.add(event{Type: "ping"})
		d.add(event{Type: "content_block_stop"})
		d.add(event{Type: "ping"})
		if shown != want {
			t.Errorf("%s: %d pings were shown, want %d", kind, shown, want)
		}
	}
}
