package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

const form = `{"type": "object", "required": ["name", "age"], "properties": {
	"name":   {"type": "string", "title": "Your name"},
	"age":    {"type": "integer", "minimum": 0},
	"colour": {"type": "string", "oneOf": [{"const": "#f00", "title": "Red"}, {"const": "#0f0", "title": "Green"}]},
	"note":   {"type": "string"},
	"pets":   {"type": "array", "items": {"type": "string", "enum": ["cat", "dog"]}},
	"size":   {"type": "number", "default": 1.5},
	"sure":   {"type": "boolean"}
}}`

// answering gives the answers in turn, and then declines.
func answering(asked *[]string, answers ...string) askFunc {
	return func(question string, choices ...string) (string, error) {
		*asked = append(*asked, question+" "+strings.Join(choices, "|"))
		if len(*asked) > len(answers) {
			return "", sdk.ErrDeclined
		}
		return answers[len(*asked)-1], nil
	}
}

func TestAFormIsAskedFieldByFieldUntilEachAnswerFits(t *testing.T) {
	var asked []string
	got, err := elicit(&protocol.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(form)},
		answering(&asked, "Accept", "", "Ada", "old", "-1", "36", "green", "Skip", "cat, fish", "cat, dog", "", "no"))
	want := &protocol.ElicitResult{Action: "accept", Content: map[string]any{
		"name": "Ada", "age": 36.0, "colour": "#0f0", "pets": []any{"cat", "dog"}, "size": 1.5, "sure": false,
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s\nasked %q", err, diff, asked)
	}
	for i, part := range map[int]string{0: "Who? Accept|Decline", 2: "an answer is needed.\nYour name", 4: "must be a number", 6: "Red|Green|Skip", 10: "1.5"} {
		if !strings.Contains(asked[i], part) {
			t.Errorf("want %q in %q", part, asked[i])
		}
	}
}

func TestOnlyTheUsersYesAcceptsARequest(t *testing.T) {
	for want, answers := range map[string][][]string{
		"decline": {{"Decline"}, {""}, {"what?"}},
		"cancel":  {{}, {"Accept", "Ada"}, {"Accept", "Ada", "a", "b", "c", "36"}},
	} {
		for _, answers := range answers {
			got, err := elicit(&protocol.ElicitParams{RequestedSchema: json.RawMessage(form)}, answering(new([]string), answers...))
			if err != nil || got.Action != want || got.Content != nil {
				t.Errorf("%q: got %+v, %v; want %s", answers, got, err, want)
			}
		}
	}
}

func TestAnAddressToOpenComesBeforeTheServersWords(t *testing.T) {
	var asked []string
	got, _ := elicit(&protocol.ElicitParams{Mode: "url", URL: "https://example.com/pay", Message: "Pay here"}, answering(&asked, "yes"))
	if got.Action != "accept" || len(asked) != 1 || !strings.HasPrefix(asked[0], "The server wants you to open https://example.com/pay\n") {
		t.Errorf("got %+v after %q", got, asked)
	}
}

func FuzzElicit(f *testing.F) {
	f.Add(form, "1")
	f.Add(`{"properties": {"a": null, "b": {"type": "array"}, "c": {"enum": [1], "enumNames": [null, 2]}}, "required": ["z"]}`, "Skip")
	f.Fuzz(func(t *testing.T, schema, answer string) {
		asked := 0
		_, _ = elicit(&protocol.ElicitParams{RequestedSchema: json.RawMessage(schema)}, func(string, ...string) (string, error) {
			if asked++; asked == 1 {
				return accept, nil
			}
			return answer, nil
		})
		if asked > 1+maxFields*maxTries {
			t.Errorf("asked %d questions", asked)
		}
	})
}
