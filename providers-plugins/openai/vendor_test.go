package openai_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/causyne/causyne/providers-plugins/openai/openaitest"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestConformance(t *testing.T) {
	plugintest.Suite{
		Provider: "openai", Dialect: openaitest.Dialect{}, Model: "gpt-5",
		Endpoint: sdk.Endpoint{Origin: "https://api.openai.com"},
	}.Run(t)
}

func TestEachVendorGetsOnlyItsOwnFields(t *testing.T) {
	s := serve(t, sayOK)
	for _, test := range []struct {
		host, model string
		effort      sdk.Effort
		want        string
	}{
		{"127.0.0.1:8080", "m", sdk.EffortLow, `"reasoning_effort":"low"`},
		{"notopenai.com", "m", sdk.EffortLow, `"reasoning_effort":"low"`},
		{"mine.openai.azure.com", "m", sdk.EffortLow, `"prompt_cache_key":"k","reasoning_effort":"low"`},
		{"openrouter.ai", "openai/m", "", `"prompt_cache_key":"k","session_id":"k"`},
		{"openrouter.ai", "anthropic/m", "", `"cache_control":{"type":"ephemeral"},"prompt_cache_key":"k","session_id":"k"`},
		{"api.deepseek.com", "m", sdk.EffortMax, `"reasoning_effort":"max"`},
		{"api.deepseek.com", "m", sdk.EffortNone, `"thinking":{"type":"disabled"}`},
		{"dashscope-intl.aliyuncs.com", "m", sdk.EffortNone, `"enable_thinking":false`},
	} {
		endpoint := withOptions(`{"body":{"stream":null}}`)
		endpoint.Origin = "https://" + test.host
		got, _ := s.exchange(sdk.Request{Endpoint: endpoint, Model: test.model, Effort: test.effort, CacheKey: "k"})
		_, fields, _ := strings.Cut(string(got.body), "],")
		wantEqual(t, test.want+"}", fields)
	}
}

func TestTheUsersReasoningReplacesTheEffort(t *testing.T) {
	got, _ := serve(t, sayOK).exchange(sdk.Request{Effort: sdk.EffortHigh, Endpoint: withOptions(`{"body":{"reasoning":{"effort":"low"}}}`)})
	wantEqual(t, "", string(got.fields["reasoning_effort"]))
}

func TestDeepSeekGetsReasoningWithAnotherModelsReply(t *testing.T) {
	got, _ := serve(t, sayOK).exchange(sdk.Request{
		Endpoint: sdk.Endpoint{Origin: "https://api.deepseek.com"},
		Messages: []sdk.Message{user("go"), assistant(sdk.Part{Text: "ok"}), user("on")},
	})
	wantMessages(t, got.messages[1:2], `{"role":"assistant","content":"ok","reasoning_content":" "}`)
}

func TestARefusedEffortGivesWayToTheNearest(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r received) {
		if effort := string(r.fields["reasoning_effort"]); effort != "" && (effort != `"high"` || string(r.fields["model"]) == `"plain"`) {
			respond(400, `{"error":{"message":"Unsupported value for 'reasoning_effort'"}}`)(w, r)
			return
		}
		sayOK(w, r)
	})
	for _, test := range []struct {
		model  string
		effort sdk.Effort
		want   []string
	}{
		{"m", sdk.EffortMax, []string{`"max"`, `"xhigh"`, `"high"`}},
		{"m", sdk.EffortMax, []string{`"high"`}},
		{"plain", sdk.EffortLow, []string{`"low"`, `"medium"`, ""}},
		{"plain", sdk.EffortLow, []string{""}},
	} {
		if _, err := s.generate(sdk.Request{Model: test.model, Effort: test.effort}); err != nil {
			t.Fatal(err)
		}
		var sent []string
		for _, request := range s.received() {
			sent = append(sent, string(request.fields["reasoning_effort"]))
		}
		wantEqual(t, test.want, sent)
	}
}
