package replay_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/causyne/causyne/providers-plugins/replay"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, replay.Plugin()) }

const script = `{"steps": [
	{"expect": "fix", "reasoning": "Tests first.", "text": "Running  the\ntests. ",
	 "calls": [{"name": "shell", "arguments": {"command":"go test"}}]},
	{"expect": "PASS", "text": "Done."}
]}`

func play(t *testing.T, script string, messages ...sdk.Message) (plugintest.Generation, error) {
	t.Helper()
	return plugintest.Start(t, plugintest.Options{}).Generate(t.Context(), "replay", sdk.Request{
		Endpoint: sdk.Endpoint{Name: "demo", Options: json.RawMessage(script)},
		Messages: messages,
	})
}

func user(text string) sdk.Message {
	return sdk.Message{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: text}}}
}

func assistant(text string) sdk.Message {
	return sdk.Message{Role: sdk.RoleAssistant, Parts: []sdk.Part{{Text: text}}}
}

func result(text string) sdk.Message {
	return sdk.Message{Role: sdk.RoleTool, Parts: []sdk.Part{{Result: &sdk.ToolResult{Text: text}}}}
}

func call(name, arguments string) sdk.Part {
	part := sdk.Part{Call: &sdk.ToolCall{Name: name}}
	if arguments != "" {
		part.Call.Arguments = json.RawMessage(arguments)
	}
	return part
}

// wantFailure checks for an error that the host will not retry, and that holds each of the texts.
func wantFailure(t *testing.T, err error, texts ...string) {
	t.Helper()
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	if !ok || failure.Kind != sdk.ErrorOther {
		t.Fatalf("got error %#v, want one that is not retried", err)
	}
	for _, text := range texts {
		if !strings.Contains(failure.Message, text) {
			t.Errorf("error %q lacks %q", failure.Message, text)
		}
	}
}

func TestAStepStreamsWordByWord(t *testing.T) {
	got, err := play(t, script, user("fix it"))
	if err != nil {
		t.Fatal(err)
	}
	want := plugintest.Generation{
		Reply: sdk.Reply{Parts: []sdk.Part{
			{Text: "Tests first.", Reasoning: true},
			{Text: "Running  the\ntests. "},
			call("shell", `{"command":"go test"}`),
		}},
		Deltas: []sdk.Delta{
			{Text: "Tests", Reasoning: true},
			{Text: " first.", Reasoning: true},
			{Text: "Running"},
			{Text: "  the"},
			{Text: "\ntests."},
			{Text: " "},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestANewProcessGoesOnWhereTheConversationIs(t *testing.T) {
	got, err := play(t, script, user("fix it"), assistant("Running"), result("PASS"), result("another result"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]sdk.Part{{Text: "Done."}}, got.Parts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAStringOfArgumentsIsPassedOnAsItsText(t *testing.T) {
	got, err := play(t, `{"steps": [{"calls": [{"name": "a", "arguments": "{\"path\": "}, {"name": "b"}]}]}`, user("go"))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]sdk.Part{call("a", `{"path": `), call("b", "")}, got.Parts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyWhatCameSinceTheLastReplyMeetsAnExpectation(t *testing.T) {
	got, err := play(t, script, user("fix it, PASS"), assistant("PASS"), result("FAIL: TestSum"))
	wantFailure(t, err, "step 2", `"PASS"`, "FAIL: TestSum")
	if len(got.Deltas) > 0 {
		t.Errorf("the step was shown all the same: %v", got.Deltas)
	}
}

func TestAnUnmetExpectationShowsBothEndsOfALongResult(t *testing.T) {
	_, err := play(t, script, user("fix"), assistant("Running"), result("start"+strings.Repeat(".", 1<<20)+"FAIL"))
	wantFailure(t, err, "start", "FAIL")
	if size := len(err.Error()); size > 4000 {
		t.Errorf("the error has %d bytes", size)
	}
}

func TestRunningOutOfStepsFails(t *testing.T) {
	_, err := play(t, script, user("fix"), assistant("1"), result("PASS"), assistant("2"), user("more"))
	wantFailure(t, err, `"demo"`, "ends at step 2", "step 3")
}

func TestABadScriptFailsBeforeItsFirstStep(t *testing.T) {
	for script, want := range map[string]string{
		``:                                 "no steps",
		`{"steps": []}`:                    "no steps",
		`{"step": [{}]}`:                   `unknown field "step"`,
		`{"steps": [{}, {"expects": ""}]}`: `step 2: json: unknown field "expects"`,
		`{"steps": [{"text": 1}]}`:         "step 1",
		`{"steps": [{}, {"calls": [{}]}]}`: "step 2: a call has no name",
	} {
		t.Run(script, func(t *testing.T) {
			_, err := play(t, script, user("go"))
			wantFailure(t, err, want, `"demo"`, `{"steps": [`)
		})
	}
}

func TestListingModelsChecksTheScript(t *testing.T) {
	plugin := plugintest.Start(t, plugintest.Options{})
	models, err := plugin.Models(t.Context(), "replay", sdk.Endpoint{Options: json.RawMessage(script)})
	if err != nil || !cmp.Equal(models, []sdk.Model{{ID: "script"}}) {
		t.Errorf("got %v, %v", models, err)
	}
	_, err = plugin.Models(t.Context(), "replay", sdk.Endpoint{})
	wantFailure(t, err, "no steps")
}
