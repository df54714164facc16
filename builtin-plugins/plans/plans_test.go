package plans

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
	"github.com/causyne/causyne/sdk/task"
)

func TestMain(m *testing.M) { plugintest.Main(m, Plugin()) }

type rig struct {
	*testing.T
	*plugintest.Process
}

func start(t *testing.T) rig { return rig{t, plugintest.Start(t, plugintest.Options{})} }

// hook sends a turn in which the tools were called. One that ends in ! failed.
func (r rig) hook(event sdk.HookEvent, text string, tools ...string) sdk.HookAnswer {
	r.Helper()
	event.Shape, event.Tools = sdk.ShapeDebug, []string{"fs_read", "fs_find", "shell"}
	event.Turn = []sdk.Message{{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: text}}}}
	for _, tool := range tools {
		name, failed := strings.CutSuffix(tool, "!")
		event.Turn = append(event.Turn,
			sdk.Message{Role: sdk.RoleAssistant, Parts: []sdk.Part{{Call: &sdk.ToolCall{Name: name, Arguments: []byte(`{"path":"hunter"}`)}}}},
			sdk.Message{Role: sdk.RoleTool, Parts: []sdk.Part{{Result: &sdk.ToolResult{Name: name, Text: "hunter", IsError: failed}}}})
	}
	answer, err := r.Hook(event)
	if err != nil {
		r.Fatal(err)
	}
	return answer
}

func (r rig) finish(text string, tools ...string) {
	r.hook(sdk.HookEvent{Name: sdk.TurnEnd, Finished: true}, text, tools...)
}

func (r rig) loads(text string) string {
	return strings.Join(r.hook(sdk.HookEvent{Name: sdk.TurnStart}, text).Loads, " ")
}

func (r rig) says(line string, wants ...string) {
	r.Helper()
	result, err := r.Command("plans", strings.Fields(line)...)
	for _, want := range wants {
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) {
			r.Errorf("plans %s: want %q in\n%s", line, want, got)
		}
	}
}

func (r rig) write(dir, name, text string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r rig) flagged() bool {
	_, err := os.Stat(filepath.Join(r.Setup.StateDir, flagName(sdk.ShapeDebug)))
	return err == nil
}

func TestAFinishedRunTeachesATemplateAndNoText(t *testing.T) {
	r := start(t)
	r.hook(sdk.HookEvent{Name: sdk.TurnEnd}, "unfinished business", "fs_read", "shell")
	r.finish("single step", "fs_read", "shell!")
	if r.flagged() {
		t.Error("something was learnt")
	}
	r.finish("fix the login crash with password hunter", "tool_search", "fs_find", "fs_read", "fs_read", "fs_move!", "gone", "shell")
	for text, want := range map[string]string{
		"hunter password: the crash at login, fix it": "fs_find fs_read shell", "fix the login crash": "fs_find fs_read shell", "fix the flaky build": "",
	} {
		if got := r.loads(text); got != want {
			t.Errorf("%q loads %q, want %q", text, got, want)
		}
	}
	r.says("", "fs_find, fs_read, gone, shell\n", "1 exact, 1 fuzzy, 1 missed", "Of the last 3, 2 hit")
	if stored, _ := os.ReadFile(filepath.Join(r.Setup.StateDir, fileName)); strings.Contains(string(stored), "hunter") || strings.Contains(string(stored), "login") {
		t.Errorf("stored: %s", stored)
	}
	r.says("forget 1 9", `no plan "9"`)
	r.says("forget 1", "Forgot 1")
	if r.flagged() {
		t.Error("the host would still start the plugin")
	}
}

// words makes a task that shares no keyword with that of another number.
func words(n int) string { return fmt.Sprintf("alpha%d beta%[1]d gamma%[1]d delta%[1]d", n) }

func TestRepeatedMissesPauseLookupsAndNotLearning(t *testing.T) {
	r := start(t)
	for i := range minPlans {
		r.finish(words(i), "fs_read", "shell")
	}
	for i := range minLookups {
		if !r.flagged() || r.loads(words(100+i)) != "" {
			t.Fatalf("lookup %d was paused, or hit", i)
		}
	}
	r.finish(words(50), "fs_find", "shell")
	if r.flagged() || r.loads(words(1)) != "" {
		t.Error("lookups go on")
	}
	r.says("", "paused until", "fs_find, shell", "20 missed")

	if err := update(r.Setup.StateDir, func(c *cache) error { c.Stats.CoolUntil = 1; return nil }); err != nil {
		t.Fatal(err)
	}
	if !r.flagged() || r.loads(words(50)) != "fs_find shell" {
		t.Error("lookups have not resumed")
	}
}

func TestImportsAndStoredFormatsKeepWhatIsWellFormed(t *testing.T) {
	r := start(t)
	r.write(r.Setup.StateDir, fileName, `{"version":1,"salt":"s","lastId":7,"stats":{"spent":0},
		"plans":[3,{"id":6,"shape":"odd"},{"id":7,"shape":"research","keys":[1,2],"steps":["web_search"],"uses":2,"wins":1,"updatedAt":1}]}`)
	r.write(r.Setup.StateDir, npmName, `[null,{"id":"p","archetype":"debug","keywords":["parser","crashes"],
		"steps":[{"tool":"sysRun","note":"private","ok":true},{"tool":"fs_move","ok":false},{"tool":"fs.read"}],"uses":4,"wins":3}]`)
	r.says("", "web_search", "4      3     shell, fs_read\n", "ignored: 3")
	if got := r.loads("the parser crashed"); got != "fs_read shell" {
		t.Errorf("loads %q", got)
	}
	r.write(r.Setup.Workspace, "a.json", `[{"prompt":"debug the cache","steps":["fs_find",{"tool":"shell","action":"x"}]},
		{"prompt":"hello","steps":["shell"]},{"prompt":"debug it","steps":["rm -r /"]},7]`)
	r.says("import a.json", "Imported 1 of 4", `2 is left out: it needs an "archetype"`, `3 is left out: its "steps"`, "4 is left out")
	r.write(r.Setup.Workspace, "many.json", "["+strings.Repeat("{},", maxSamples)+"{}]")
	r.says("import many.json", "the limit is 100")
	r.write(r.Setup.Workspace, "big.json", strings.Repeat(" ", maxFile+1))
	r.says("import big.json", "1 MiB")
}

// filled has plans that share half of their words with many others, as real tasks do.
func filled(size int) *cache {
	c := new(file).decode()
	for i := range size {
		c.learn(sdk.ShapeDebug, c.keys(task.Keywords(common+words(i))), []string{"fs_find", "fs_read", "shell"})
	}
	return c
}

const common = "fix failing test module "

func TestAFullCacheDropsThePlanThatHelpedLeast(t *testing.T) {
	c := filled(maxPlans)
	c.plans[0].Wins = 1
	c.learn(sdk.ShapeDebug, c.keys([]string{"new"}), []string{"shell"})
	if len(c.plans) != maxPlans || c.byID(1) == nil || c.byID(2) != nil {
		t.Errorf("%d plans, with %v and %v", len(c.plans), c.byID(1), c.byID(2))
	}
	// A plan is found by its rare words, however many others share its common ones.
	if p, hit := c.lookup(sdk.ShapeDebug, c.keys(task.Keywords(common+"alpha150 beta150"))); hit != fuzzy || p.ID != 151 {
		t.Errorf("got %v, %s", p, hit)
	}
}

func FuzzSample(f *testing.F) {
	f.Add([]byte(`{"prompt":"debug the cache","keywords":["a"],"steps":["fs_find",{"tool":"shell","ok":true}]}`))
	f.Fuzz(func(t *testing.T, entry []byte) {
		if c := new(file).decode(); (c.study(entry) == nil) != (len(c.plans) == 1 && c.plans[0].valid()) {
			t.Errorf("learnt %v", c.plans)
		}
	})
}

// BenchmarkLookup measures the cache alone: from a task's text to its plan, in memory.
func BenchmarkLookup(b *testing.B) {
	for _, size := range []int{10, 50, maxPlans} {
		c := filled(size)
		for _, kind := range []struct {
			name, text string
			want       hit
		}{
			{"exact", common + words(7), exact},
			{"fuzzy", common + "alpha7 beta7 other", fuzzy},
			{"miss", common + words(-1) + " omega sigma", miss},
			{"prewarm", common + words(7), exact},
		} {
			b.Run(fmt.Sprint(kind.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					p, hit := c.lookup(sdk.ShapeDebug, c.keys(task.Keywords(kind.text)))
					if hit != kind.want || kind.name == "prewarm" && len(p.prewarm([]string{"fs_find", "shell"}).Loads) != 2 {
						b.Fatalf("got %s", hit)
					}
				}
			})
		}
	}
}
