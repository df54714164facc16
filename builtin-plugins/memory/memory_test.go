package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin()) }

type rig struct {
	*testing.T
	*plugintest.Process
}

func start(t *testing.T, setup sdk.Setup) rig {
	return rig{t, plugintest.Start(t, plugintest.Options{Setup: setup})}
}

// do gives a command's text, or its error's.
func (r rig) do(line string) string {
	result, err := r.Command("memory", strings.Fields(line)...)
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func (r rig) recall(text string) string {
	answer, err := r.Hook(sdk.HookEvent{Name: sdk.TurnStart, Turn: []sdk.Message{{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: text}}}}})
	if err != nil {
		r.Fatal(err)
	}
	return strings.TrimPrefix(answer.Text, heading+"\n")
}

func (r rig) same(got, want string) {
	r.Helper()
	if !strings.HasPrefix(got, want) || (got == "") != (want == "") {
		r.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRelevantFactsAreRecalledAndThenRest(t *testing.T) {
	r := start(t, sdk.Setup{})
	for _, line := range []string{"add Tests need Postgres", "add Deploys go through the staging tests", "add The logo is teal", "add --global --always Be brief"} {
		r.same(r.do(line), "Remembered")
	}
	if got := r.recall("deploy it and test it"); got != "[g1] Be brief\n[w2] Deploys go through the staging tests\n[w1] Tests need Postgres" {
		t.Errorf("recalled %q", got)
	}
	for range restTurns {
		r.same(r.recall("deploy"), "")
	}
	r.same(r.recall("deploy"), "[g1] Be brief\n[w2]")
}

func TestRecallKeepsToItsBudget(t *testing.T) {
	r := start(t, sdk.Setup{Settings: []byte(`{"recallTokens": 50}`)})
	for i := range 10 {
		r.do(fmt.Sprint("add the database has a table number ", i))
	}
	if got := r.recall("database"); got == "" || len(heading+"\n"+got) > 50*bytesPerToken {
		t.Errorf("recalled %q", got)
	}
}

func TestTheUserCanEditAndForget(t *testing.T) {
	r := start(t, sdk.Setup{})
	for _, step := range [][2]string{
		{"add one", "Remembered as w1"},
		{"add ONE", "Remembered as w1"},
		{"edit w1 uno", "Changed"},
		{"", "[w1] uno"},
		{"edit w7 x", `error: there is no fact "w7"`},
		{"add " + strings.Repeat("x", maxLength+1), "error: a fact has 1 to 500"},
		{"add --glob x", "error: use:"},
		{"forget w1", "Forgot"},
		{"list", "Nothing"},
	} {
		r.same(r.do(step[0]), step[1])
	}
	if _, err := os.Stat(filepath.Join(r.Setup.WorkspaceStateDir, flagName)); err == nil {
		t.Error("the host would still start the plugin")
	}
	r.same(r.do("add two"), "Remembered as w2")
}

func TestTheModelMustSayThatItForgetsAGlobalFact(t *testing.T) {
	r := start(t, sdk.Setup{})
	r.do("add --global keep me")
	r.same(r.Call("memory", map[string]any{"action": "forget", "id": "g1"}).Text, "g1 is a global fact")
	r.same(r.Call("memory", map[string]any{"action": "search", "text": "keeping"}).Text, "1 found.\n[g1] keep me")
}

func TestStoredFormatsOpen(t *testing.T) {
	r := start(t, sdk.Setup{})
	for name, text := range map[string]string{
		fileName: `{"version":1,"lastId":4,"facts":[{"id":"g4","text":"ours","always":true,"at":1}]}`,
		npmName:  "\uFEFF" + `{"facts":["plain", {"text":"an object"}, {"k":1}, null]}`,
	} {
		if err := os.WriteFile(filepath.Join(r.Setup.StateDir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r.same(r.do(""), "[g4] ours (always)\n[g5] plain\n[g6] an object\n[g7] {\"k\":1}\n\n")
	r.do("forget g5")
	r.same(r.do(""), "[g4] ours (always)\n[g6]")
}
