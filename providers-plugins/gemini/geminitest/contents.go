package geminitest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

const foreignSignature = "skip_thought_signature_validator"

type content struct {
	Role  string
	Parts []part
}

type part struct {
	Text      *string `json:"text,omitempty"`
	Image     *blob   `json:"inlineData,omitempty"`
	Call      *call   `json:"functionCall,omitempty"`
	Result    *result `json:"functionResponse,omitempty"`
	Thought   bool    `json:"thought,omitempty"`
	Signature string  `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte
}

type call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type result struct {
	ID, Name string
	Response *struct{ Output, Error string }
	Parts    []struct{ InlineData blob }
}

func hearContents(heard *plugintest.Heard, contents []content) error {
	if len(contents) == 0 || contents[0].Role != "user" || contents[len(contents)-1].Role != "user" {
		return errors.New("contents must begin and end with the user's")
	}
	var before content
	for i, c := range contents {
		m, err := c.hear(!matches(older, heard.Model))
		if err := errors.Join(err, c.checkAfter(before)); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
		heard.Messages, before = append(heard.Messages, m), c
		for _, p := range c.Parts {
			heard.Prompt = append(heard.Prompt, c.Role+string(plugintest.JSON(p)))
		}
	}
	return nil
}

// checkAfter demands a result for each call of the content before, in order and with nothing else.
func (c content) checkAfter(before content) error {
	var calls, results []string
	for _, p := range before.Parts {
		if p.Call != nil {
			calls = append(calls, p.Call.ID+" "+p.Call.Name)
		}
	}
	for _, p := range c.Parts {
		if p.Result != nil {
			results = append(results, p.Result.ID+" "+p.Result.Name)
		}
	}
	switch {
	case c.Role == "model" && before.Role == "model":
		return errors.New("two turns of the model follow each other")
	case !slices.Equal(calls, results), results != nil && len(results) != len(c.Parts):
		return fmt.Errorf("the calls %q are followed by %d parts, with the results %q", calls, len(c.Parts), results)
	}
	return nil
}

func (c content) hear(recent bool) (sdk.Message, error) {
	switch {
	case len(c.Parts) == 0:
		return sdk.Message{}, errors.New("parts may not be empty")
	case c.Role == "model":
		return c.fromModel(recent)
	case c.Role != "user":
		return sdk.Message{}, fmt.Errorf("unknown role %q", c.Role)
	}
	m := sdk.Message{Role: sdk.RoleUser}
	for _, p := range c.Parts {
		switch r := p.Result; {
		case p.Text != nil && *p.Text != "":
			m.Parts = append(m.Parts, sdk.Part{Text: *p.Text})
		case p.Image != nil:
			m.Parts = append(m.Parts, sdk.Part{Image: new(sdk.Image(*p.Image))})
		case r != nil && r.Response != nil && (recent || r.Parts == nil):
			got := &sdk.ToolResult{CallID: r.ID, Name: r.Name, Text: cmp.Or(r.Response.Output, r.Response.Error), IsError: r.Response.Error != ""}
			for _, inner := range r.Parts {
				got.Images = append(got.Images, sdk.Image(inner.InlineData))
			}
			m.Parts = append(m.Parts, sdk.Part{Result: got})
		default:
			return m, fmt.Errorf("this model takes no such part from the user: %s", plugintest.JSON(p))
		}
	}
	return m, nil
}

func (c content) fromModel(recent bool) (sdk.Message, error) {
	m := sdk.Message{Role: sdk.RoleAssistant}
	var thoughts string
	var called, vouched bool
	for _, p := range c.Parts {
		switch {
		case p.Signature == sign(thoughts):
			vouched = true
		case p.Signature != "" && p.Signature != foreignSignature:
			return m, errors.New("corrupted thought signature")
		case p.Signature == "" && p.Call != nil && !called && recent:
			return m, errors.New("the first call is missing a thought_signature")
		}
		switch {
		case p.Call != nil && matches(legalName, p.Call.Name):
			called = true
			m.Parts = append(m.Parts, sdk.Part{Call: &sdk.ToolCall{ID: p.Call.ID, Name: p.Call.Name, Arguments: p.Call.Args}})
		case p.Text != nil && (*p.Text != "" || p.Signature != ""):
			m.Parts = append(m.Parts, sdk.Part{Text: *p.Text, Reasoning: p.Thought})
			if p.Thought {
				thoughts += *p.Text
			}
		default:
			return m, fmt.Errorf("the model can have made no such part: %s", plugintest.JSON(p))
		}
	}
	m.Parts = slices.DeleteFunc(m.Parts, func(p sdk.Part) bool { return p.Reasoning && !vouched })
	return m, nil
}
