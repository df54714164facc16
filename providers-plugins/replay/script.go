package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/causyne/causyne/sdk"
)

// step is one reply. A step with nothing in it scripts an empty reply.
type step struct {
	Text      string `json:"text"`
	Reasoning string `json:"reasoning"`
	Calls     []call `json:"calls"`
	// Expect must occur in what came since the last reply, so that a script
	// cannot claim a success that did not happen.
	Expect string `json:"expect"`
}

type call struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func parseScript(endpoint sdk.Endpoint) ([]step, error) {
	steps, err := decodeSteps(endpoint.Options)
	if err != nil {
		return nil, fmt.Errorf(`the script of endpoint %q: %w; its "options" must look like `+
			`{"steps": [{"expect": "...", "reasoning": "...", "text": "...", "calls": [{"name": "...", "arguments": {}}]}]}`,
			endpoint.Name, err)
	}
	return steps, nil
}

func decodeSteps(options json.RawMessage) ([]step, error) {
	// Steps are decoded one by one, so that an error can say which is wrong.
	var script struct {
		Steps []json.RawMessage `json:"steps"`
	}
	if len(options) > 0 {
		if err := decodeStrictly(options, &script); err != nil {
			return nil, err
		}
	}
	if len(script.Steps) == 0 {
		return nil, errors.New("it has no steps")
	}
	steps := make([]step, len(script.Steps))
	for i, text := range script.Steps {
		if err := decodeStrictly(text, &steps[i]); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		for _, call := range steps[i].Calls {
			if call.Name == "" {
				return nil, fmt.Errorf("step %d: a call has no name", i+1)
			}
		}
	}
	return steps, nil
}

// decodeStrictly refuses unknown fields: a misspelt "expect" would check nothing.
func decodeStrictly[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (s step) parts() []sdk.Part {
	var parts []sdk.Part
	if s.Reasoning != "" {
		parts = append(parts, sdk.Part{Text: s.Reasoning, Reasoning: true})
	}
	if s.Text != "" {
		parts = append(parts, sdk.Part{Text: s.Text})
	}
	for _, call := range s.Calls {
		parts = append(parts, sdk.Part{Call: &sdk.ToolCall{Name: call.Name, Arguments: call.written()}})
	}
	return parts
}

// written gives the arguments as the model would write them. A JSON string
// stands for its own text, which is how a script holds malformed arguments.
func (c call) written() json.RawMessage {
	var text string
	if json.Unmarshal(c.Arguments, &text) == nil {
		return json.RawMessage(text)
	}
	return c.Arguments
}
