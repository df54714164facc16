package openai

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/causyne/causyne/sdk"
)

// options is an endpoint's "options" setting.
type options struct {
	// Body adds or overrides top-level fields of a request. A null removes one.
	Body map[string]json.RawMessage `json:"body"`
	// FirstToolChoice is "required" or a tool's name. It forces a call in the first request of a turn.
	FirstToolChoice string `json:"firstToolChoice"`
}

func parseOptions(endpoint sdk.Endpoint) (options, error) {
	var o options
	if len(endpoint.Options) == 0 {
		return o, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(endpoint.Options))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&o); err != nil {
		return o, fmt.Errorf(`the options of endpoint %q: %w; openai takes "body", an object of request fields, `+
			`and "firstToolChoice", which is "required" or a tool's name`, endpoint.Name, err)
	}
	for _, field := range []string{"model", "messages", "tools", "n"} {
		if _, ok := o.Body[field]; ok {
			return o, fmt.Errorf(`the options of endpoint %q: Causyne decides %q itself; remove it from "body"`, endpoint.Name, field)
		}
	}
	return o, nil
}
