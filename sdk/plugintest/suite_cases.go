package plugintest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/sdk"
)

type suiteCase struct {
	name string
	run  func(*trial)
}

func cases() []suiteCase {
	return []suiteCase{
		{"the request arrives", requestArrives},
		{"a reply is shown in pieces", replyIsShown},
		{"parallel calls get their results", callsGetResults},
		{"images arrive", imagesArrive},
		{"effort is passed on", effortIsPassedOn},
		{"signed reasoning is replayed", reasoningIsReplayed},
		{"another provider's history is accepted", foreignHistoryIsAccepted},
		{"each request appends to the last", requestsAppend},
		{"usage counts cached tokens", usageIsCounted},
		{"a call cut by the limit is left out", cutCallIsLeftOut},
		{"a stream that ends early fails", earlyEndFails},
		{"an error in a stream is reported", brokenStreamFails},
		{"refusals are classified", refusalsAreClassified},
		{"cancelling ends the request", cancellingEndsRequest},
		{"models are listed", modelsAreListed},
	}
}

func requestArrives(t *trial) {
	request := sdk.Request{
		System: "Be brief.", Tools: tools(), MaxOutputTokens: 20_000, CacheKey: "conversation",
		Messages: []sdk.Message{user("Is a<b && \"é\"?\n"), assistant(text("Yes.")), user("Why?")},
	}
	heard, _ := t.exchange(request, reply(text("Because.")))
	want(t, "model", heard.Model, t.suite.Model)
	want(t, "system prompt", heard.System, request.System)
	want(t, "output limit", heard.MaxOutputTokens, request.MaxOutputTokens)
	t.wantMessages(heard.Messages, request.Messages)
	var offered []string
	for _, tool := range heard.Tools {
		offered = append(offered, tool.Name+": "+tool.Description)
	}
	t.wantLines(offered, []string{"clock: Tells the time", "read: Reads a file"})
	if n := len(heard.Tools); n > 0 && !strings.Contains(string(heard.Tools[n-1].Parameters), `"path"`) {
		t.Errorf("the schema of read became %s", heard.Tools[n-1].Parameters)
	}
}

func replyIsShown(t *trial) {
	said := reply(thought("A greeting, so…"), text("Héllo,\n\n世界!"))
	_, got := t.exchange(sdk.Request{Effort: sdk.EffortHigh}, said)
	t.wantMessages([]sdk.Message{assistant(got.Parts...)}, []sdk.Message{assistant(said.Parts...)})
	want(t, "stop", got.Stop, sdk.StopComplete)
	shown := map[bool][]string{}
	for _, delta := range got.Deltas {
		shown[delta.Reasoning] = append(shown[delta.Reasoning], delta.Text)
	}
	for _, part := range said.Parts {
		if pieces := shown[part.Reasoning]; len(pieces) < 2 || strings.Join(pieces, "") != part.Text {
			t.Errorf("%q was shown as %q", part.Text, pieces)
		}
	}
}

func callsGetResults(t *trial) {
	clock := sdk.Part{Call: &sdk.ToolCall{ID: "call_c", Name: "clock", Arguments: json.RawMessage(`{}`)}}
	said := reply(text("Looking."), read("call_a", "a.txt"), read("call_b", "é.txt"), clock)
	request := sdk.Request{Tools: tools(), Messages: []sdk.Message{user("Compare them.")}}
	_, got := t.exchange(request, said)
	for _, part := range got.Parts {
		// The host reads no arguments as an empty object.
		if part.Call != nil && len(part.Call.Arguments) == 0 {
			part.Call.Arguments = clock.Call.Arguments
		}
	}
	t.wantMessages([]sdk.Message{assistant(got.Parts...)}, []sdk.Message{assistant(said.Parts...)})
	want(t, "stop", got.Stop, sdk.StopComplete)

	request.Messages = carryOn(request.Messages, got.Parts)
	if failed := request.Messages[len(request.Messages)-1].Parts[0].Result; failed != nil {
		failed.Text, failed.IsError = "Error: no clock", true
	}
	heard, _ := t.exchange(request, reply(text("They differ.")))
	t.wantMessages(heard.Messages, request.Messages)
}

func imagesArrive(t *trial) {
	pasted, found := sdk.Image{MediaType: "image/jpeg", Data: []byte("\xff\xd8cat")}, sdk.Image{MediaType: "image/png", Data: []byte("\x89PNGdog")}
	request := sdk.Request{Tools: tools(), Messages: []sdk.Message{{Role: sdk.RoleUser, Parts: []sdk.Part{text("Like this?"), {Image: &pasted}}}}}
	_, got := t.exchange(request, reply(read("call_a", "dog.png"), read("call_b", "b.txt")))
	request.Messages = carryOn(request.Messages, got.Parts)
	request.Messages[2].Parts[0].Result.Images = []sdk.Image{found}
	heard, _ := t.exchange(request, reply(text("No.")))
	// A protocol may have to move a result's image, and say whose it is.
	for _, line := range Transcript(request.Messages) {
		if lines := Transcript(heard.Messages); !slices.Contains(lines, line) {
			t.Errorf("%q is not among %q", line, lines)
		}
	}
}

func effortIsPassedOn(t *trial) {
	for _, effort := range []sdk.Effort{"", sdk.EffortLow, sdk.EffortHigh} {
		heard, _ := t.exchange(sdk.Request{Effort: effort}, reply(text("Hi.")))
		want(t, "effort", heard.Effort, effort)
	}
	// A vendor may lack these, and must then get a level that it has.
	for _, effort := range []sdk.Effort{sdk.EffortNone, sdk.EffortMinimal, sdk.EffortMedium, sdk.EffortXHigh, sdk.EffortMax} {
		t.exchange(sdk.Request{Effort: effort}, reply(text("Hi.")))
	}
}

func reasoningIsReplayed(t *trial) {
	request := sdk.Request{Tools: tools(), Effort: sdk.EffortHigh, Messages: []sdk.Message{user("Compare them.")}}
	for _, said := range []sdk.Reply{
		reply(thought("First <a> & b.\n"), read("call_a", "a.txt"), read("call_b", "b.txt")),
		reply(thought(" Now é."), text("One more."), read("call_c", "c.txt")),
	} {
		_, got := t.exchange(request, said)
		t.wantMessages([]sdk.Message{assistant(got.Parts...)}, []sdk.Message{assistant(said.Parts...)})
		request.Messages = carryOn(request.Messages, got.Parts)
	}
	heard, _ := t.exchange(request, reply(text("They differ.")))
	t.wantMessages(heard.Messages, request.Messages)
}

// The host takes away the reasoning and the opaque data of another model, even in the middle of a turn.
func foreignHistoryIsAccepted(t *trial) {
	long := strings.Repeat("x", 80)
	messages := carryOn([]sdk.Message{user("Read them.")}, []sdk.Part{read("functions.read:0", "a"), read("functions_read_0", "b")})
	messages = append(messages, assistant(text("Done.")), user("Again."), assistant(), assistant(text("")), user("Go on."))
	messages = carryOn(messages, []sdk.Part{text(""), read("call|"+long+"1", "c"), read("call|"+long+"2", "d")})
	heard, _ := t.exchange(sdk.Request{Tools: tools(), Effort: sdk.EffortHigh, Messages: messages}, reply(text("Done.")))
	t.wantMessages(heard.Messages, messages)

	madeUp := &sdk.ToolCall{ID: "toolu_01", Name: "multi tool.use", Arguments: json.RawMessage(`{}`)}
	messages = append(messages, assistant(sdk.Part{Call: madeUp}), result(madeUp, ""), user("Stop."))
	t.exchange(sdk.Request{Tools: tools(), Messages: messages}, reply(text("Stopped.")))
}

func requestsAppend(t *trial) {
	request := sdk.Request{System: "Be brief.", Tools: tools(), Effort: sdk.EffortLow, CacheKey: "conversation", Messages: []sdk.Message{user("Look.")}}
	var before []string
	for _, said := range []sdk.Reply{
		reply(thought("Two files."), read("call_a", "a"), read("call_b", "b")),
		reply(read("call_c", "c")),
		reply(thought("Enough."), text("A cat.")),
		reply(text("Welcome.")),
		reply(text("Bye.")),
	} {
		heard, got := t.exchange(request, said)
		if len(heard.Prompt) <= len(before) {
			t.Fatalf("the prompt went from %q to %q", before, heard.Prompt)
		}
		t.wantLines(heard.Prompt[:len(before)], before)
		before = heard.Prompt
		request.Messages = carryOn(request.Messages, got.Parts)
		if request.Messages[len(request.Messages)-1].Role == sdk.RoleAssistant {
			request.Messages = append(request.Messages, user("Thanks."))
		}
	}
}

func usageIsCounted(t *trial) {
	usage := sdk.Usage{InputTokens: 1200, OutputTokens: 34, CacheReadTokens: 1024}
	_, got := t.exchange(sdk.Request{}, sdk.Reply{Parts: []sdk.Part{text("Hi.")}, Usage: &usage})
	if got.Usage == nil {
		t.Fatal("the reply has no usage")
	}
	want(t, "usage", *got.Usage, usage)
}

func cutCallIsLeftOut(t *trial) {
	cut := sdk.Part{Call: &sdk.ToolCall{ID: "call_a", Name: "read", Arguments: json.RawMessage(`{"path":"a.t`)}}
	_, got := t.exchange(sdk.Request{Tools: tools()}, sdk.Reply{Parts: []sdk.Part{text("Looking."), cut}, Stop: sdk.StopLength})
	want(t, "stop", got.Stop, sdk.StopLength)
	t.wantMessages([]sdk.Message{assistant(got.Parts...)}, []sdk.Message{assistant(text("Looking."))})
}

func earlyEndFails(t *trial) {
	for _, said := range []sdk.Reply{reply(), reply(text("Half a")), reply(read("call_a", "a"))} {
		t.wantFailure(Answer{Reply: said, End: EndEarly}, sdk.ErrorNetwork, "")
	}
}

func brokenStreamFails(t *trial) {
	t.wantFailure(Answer{Reply: reply(text("Half a")), End: EndBroken}, sdk.ErrorServer, "overloaded")
}

func refusalsAreClassified(t *trial) {
	for _, refusal := range []*sdk.ProviderError{
		{Kind: sdk.ErrorAuth, Message: "who are you"},
		{Kind: sdk.ErrorBadRequest, Message: "not like that"},
		{Kind: sdk.ErrorRateLimit, Message: "slow down", RetryAfter: 7 * time.Second},
		{Kind: sdk.ErrorServer, Message: "our fault"},
		{Kind: sdk.ErrorTooLong, Message: "by 9 tokens"},
	} {
		got := t.wantFailure(Answer{Refusal: refusal}, refusal.Kind, refusal.Message)
		want(t, "the wait", got.RetryAfter, refusal.RetryAfter)
	}
}

// The stream never ends, so this also proves that text is shown as it arrives.
func cancellingEndsRequest(t *trial) {
	patience, giveUp := context.WithTimeout(t.Context(), time.Minute)
	defer giveUp()
	ctx, cancel := context.WithCancel(patience)
	defer cancel()
	_, got, err := t.attempt(ctx, sdk.Request{}, Answer{Reply: reply(text("Once upon")), End: EndNever}, cancel)
	if err == nil || len(got.Deltas) == 0 {
		t.Fatalf("got the error %v after %d deltas", err, len(got.Deltas))
	}
	select {
	case <-t.served:
	case <-patience.Done():
		t.Fatal("the provider kept its request open")
	}
	t.exchange(sdk.Request{}, reply(text("Hi.")))
}

func modelsAreListed(t *trial) {
	got, err := t.plugin.Models(t.Context(), t.suite.Provider, t.suite.Endpoint)
	check(t, err)
	listed := listedModels()
	if t.suite.NoWindows {
		for i := range listed {
			listed[i].ContextWindow = 0
		}
	}
	if !slices.Equal(got, listed) {
		t.Errorf("got %v, want %v", got, listed)
	}
}
