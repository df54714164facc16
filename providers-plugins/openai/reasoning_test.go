package openai_test

import (
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestReasoningGoesBackAsItCame(t *testing.T) {
	const calls = `"tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]`
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln+/=="}}`
	details := func(list string) string { return delta(`"reasoning_details":[` + list + `]`) }
	plainCall := piece(0, "a", "read", "{}")
	for name, test := range map[string]struct {
		events      []string
		shown, sent string
	}{
		"reasoning_content": {
			[]string{delta(`"reasoning_content":"Let "`), delta(`"reasoning_content":"me."`), delta(`"reasoning_content":null`), plainCall},
			"Let me.", calls + `,"reasoning_content":"Let me."`,
		},
		"an empty reasoning_content": {[]string{delta(`"reasoning_content":""`), plainCall}, "", calls + `,"reasoning_content":""`},
		"reasoning":                  {[]string{delta(`"reasoning":"Hm."`), plainCall}, "Hm.", calls + `,"reasoning":"Hm."`},
		"both fields": {
			[]string{delta(`"reasoning":"Hm.","reasoning_content":"Hm."`), plainCall},
			"Hm.", calls + `,"reasoning_content":"Hm.","reasoning":"Hm."`,
		},
		"details whose signature comes last": {
			[]string{
				delta(`"reasoning":"a<","reasoning_details":[{"type":"reasoning.text","text":"a<","signature":"","index":0,"format":"f"}]`),
				delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","signature":null,"index":0}]`),
				plainCall,
				details(`{"type":"reasoning.text","signature":"S","index":0}`),
			},
			"a<b", calls + `,"reasoning":"a<b","reasoning_details":[{"format":"f","index":0,"signature":"S","text":"a<b","type":"reasoning.text"}]`,
		},
		"two signed details under one index": {
			[]string{
				details(`{"type":"reasoning.text","text":"a","signature":"S"}`),
				details(`{"type":"reasoning.text","text":"b"},{"type":"reasoning.text","signature":"T"}`),
				plainCall,
			},
			"ab", calls + `,"reasoning_details":[{"signature":"S","text":"a","type":"reasoning.text"},{"signature":"T","text":"b","type":"reasoning.text"}]`,
		},
		"summaries and encrypted details": {
			[]string{
				details(`{"type":"reasoning.summary","summary":"a","index":0},{"type":"reasoning.summary","summary":"b","index":0}`),
				details(`{"type":"reasoning.summary","summary":"c","index":1}`),
				details(`{"type":"reasoning.encrypted","data":"X","new":[1]},{"type":"reasoning.encrypted","data":"Y"}`),
				plainCall,
			},
			"abc", calls + `,"reasoning_details":[{"index":0,"summary":"ab","type":"reasoning.summary"},{"index":1,"summary":"c","type":"reasoning.summary"},` +
				`{"data":"X","new":[1],"type":"reasoning.encrypted"},{"data":"Y","type":"reasoning.encrypted"}]`,
		},
		"a signature on a call": {
			[]string{delta(`"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"},` + signature + `}]`)},
			"", `"tool_calls":[{"id":"a","type":"function","function":{"name":"read","arguments":"{}"},` + signature + `}]`,
		},
		"a signature on a text": {
			[]string{text("So."), delta(signature), delta(`"extra_content":{"google":{"thought":true}}`), plainCall},
			"", `"content":"So.",` + calls + `,` + signature,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, reply := serve(t, stream(append(test.events, finish("tool_calls"), done)...)).exchange(sdk.Request{})
			var shown, kept string
			for _, delta := range reply.Deltas {
				if delta.Reasoning {
					shown += delta.Text
				}
			}
			if reply.Parts[0].Reasoning {
				kept = reply.Parts[0].Text
			}
			wantEqual(t, []string{test.shown, test.shown}, []string{shown, kept})

			// Another process sends it back, as after a resume.
			got, _ := serve(t, sayOK).exchange(sdk.Request{Messages: []sdk.Message{user("hi"), assistant(reply.Parts...), result("a", "")}})
			wantMessages(t, got.messages[1:2], `{"role":"assistant",`+test.sent+`}`)
		})
	}
}

func TestDamagedOpaqueDataIsLeftOut(t *testing.T) {
	damaged := []byte(`{"goo`)
	got, _ := serve(t, sayOK).exchange(sdk.Request{Messages: []sdk.Message{
		user("hi"),
		assistant(sdk.Part{Text: "hm", Reasoning: true, Opaque: damaged}, sdk.Part{Text: "So.", Opaque: damaged}),
		user("and?"),
	}})
	wantMessages(t, got.messages[1:2], `{"role":"assistant","content":"So."}`)
}
