// Package replay is a scripted model, for the demo and for tests.
//
// The script is the endpoint's options. The provider keeps no state: the
// conversation says which step is next, so a script goes on after a resume.
package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/causyne/causyne/sdk"
)

// Plugin returns the replay plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "replay",
		Version:     "1.0.0",
		Description: "Plays a script in place of a model, for demos and tests",
		Providers: []sdk.Protocol{{
			Info:     sdk.ProviderInfo{Name: "replay", Offline: true, Scripted: true},
			Provider: provider{},
		}},
	}
}

type provider struct{}

// Models names one model, though any name plays the script.
func (provider) Models(_ context.Context, endpoint sdk.Endpoint) ([]sdk.Model, error) {
	if _, err := parseScript(endpoint); err != nil {
		return nil, err
	}
	return []sdk.Model{{ID: "script"}}, nil
}

// Generate plays the first step that the conversation does not hold yet.
func (provider) Generate(_ context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error) {
	steps, err := parseScript(request.Endpoint)
	if err != nil {
		return sdk.Reply{}, err
	}
	played, news := progress(request.Messages)
	if played >= len(steps) {
		return sdk.Reply{}, fmt.Errorf("the script of endpoint %q ends at step %d, and step %d was asked for: add a step, or start a new session",
			request.Endpoint.Name, len(steps), played+1)
	}
	step := steps[played]
	if got := transcript(news); !strings.Contains(got, step.Expect) {
		return sdk.Reply{}, fmt.Errorf("step %d of the script of endpoint %q expects %q, but got: %s",
			played+1, request.Endpoint.Name, step.Expect, excerpt(got))
	}
	parts := step.parts()
	for _, part := range parts {
		for rest := part.Text; rest != ""; {
			end := wordEnd(rest)
			show(sdk.Delta{Text: rest[:end], Reasoning: part.Reasoning})
			rest = rest[end:]
		}
	}
	return sdk.Reply{Parts: parts}, nil
}

// progress counts the model's messages, and gives those that came after its last.
func progress(messages []sdk.Message) (played int, news []sdk.Message) {
	news = messages
	for i, message := range messages {
		if message.Role == sdk.RoleAssistant {
			played, news = played+1, messages[i+1:]
		}
	}
	return played, news
}

// transcript joins what the user and the tools said.
func transcript(messages []sdk.Message) string {
	var texts []string
	for _, message := range messages {
		for _, part := range message.Parts {
			texts = append(texts, part.Text)
			if part.Result != nil {
				texts = append(texts, part.Result.Text)
			}
		}
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// excerpt quotes text. Of a long one it keeps both ends, since a command's verdict comes last.
func excerpt(text string) string {
	const half = 1000
	if len(text) <= 2*half {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%q, %d more bytes, then %q", text[:half], len(text)-2*half, text[len(text)-half:])
}

// wordEnd is where the first word of text ends, with the space before it.
func wordEnd(text string) int {
	word := strings.TrimLeftFunc(text, unicode.IsSpace)
	if length := strings.IndexFunc(word, unicode.IsSpace); length >= 0 {
		return len(text) - len(word) + length
	}
	return len(text)
}
