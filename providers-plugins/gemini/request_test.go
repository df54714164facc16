package gemini

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestEffortTakesTheModelsForm(t *testing.T) {
	for _, c := range []struct {
		model  string
		effort sdk.Effort
		limit  int64
		want   string
	}{
		{"models/gemini-3.5-flash", "", 0, `"thinkingConfig":{"includeThoughts":true}`},
		{"gemini-3.5-flash", sdk.EffortNone, 0, `"MINIMAL"`},
		{"gemini-3.7-flash", sdk.EffortMinimal, 0, `"LOW"`},
		{"gemini-3-pro-preview", sdk.EffortMedium, 0, `"HIGH"`},
		{"gemini-3.1-pro-preview", sdk.EffortMedium, 0, `"MEDIUM"`},
		{"gemini-flash-latest", sdk.EffortMax, 0, `"HIGH"`},
		{"gemini-2.5-flash", sdk.EffortNone, 0, `{"thinkingBudget":0}`},
		{"gemini-2.5-pro", sdk.EffortNone, 0, `"thinkingBudget":128}`},
		{"gemini-2.5-flash", sdk.EffortMax, 0, `"thinkingBudget":24576}`},
		{"gemini-2.5-flash", sdk.EffortMax, 4000, `"thinkingBudget":3000}`},
		{"gemini-2.0-flash", sdk.EffortHigh, 0, `"generationConfig":{}`},
		{"gemma-3-27b-it", sdk.EffortHigh, 0, `"generationConfig":{}`},
	} {
		wantText(t, accepted(t, sdk.Request{Model: c.model, Effort: c.effort, MaxOutputTokens: c.limit}), c.want)
	}
}

func TestForeignRoundWithAnImage(t *testing.T) {
	messages := []sdk.Message{
		assistant(call("a"), call("b")),
		result(sdk.ToolResult{CallID: "a", Images: []sdk.Image{{MediaType: "image/png", Data: []byte("png")}}}),
		result(sdk.ToolResult{CallID: "b", Text: "no", IsError: true}),
		user(""),
	}
	const image = `{"inlineData":{"mimeType":"image/png","data":"cG5n"}}`
	recent := accepted(t, sdk.Request{Model: "gemini-3.5-flash", Messages: messages})
	wantText(t, recent, `"response":{"output":""},"parts":[`+image, `"response":{"error":"no"}`)
	older := accepted(t, sdk.Request{Model: "gemini-2.5-flash", Messages: messages})
	wantText(t, older, `{"text":"Output of the tool read:"},`+image)
	if strings.Count(recent, foreignSignature) != 1 || strings.Contains(older, foreignSignature) {
		t.Errorf("only the recent model's first call should be signed in\n%s\n%s", recent, older)
	}
}

func TestGenerationConfigIsMerged(t *testing.T) {
	with := func(options string) sdk.Request {
		return sdk.Request{Model: "gemini-3.5-flash", MaxOutputTokens: 9, Endpoint: sdk.Endpoint{Options: json.RawMessage(options)}}
	}
	body := accepted(t, with(`{"body":{"generationConfig":{"temperature":0.5,"thinkingConfig":null},"toolConfig":{}}}`))
	wantText(t, body, `"generationConfig":{"maxOutputTokens":9,"temperature":0.5}`)
	for _, bad := range []string{
		`{"body":{"generationConfig":1}}`, `{"body":{"generationConfig":{"candidateCount":2}}}`, `{"body":{"contents":[]}}`, `{"bdy":{}}`,
	} {
		if _, err := encodeRequest(with(bad)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
