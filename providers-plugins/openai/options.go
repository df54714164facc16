package openai

import (
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// options is an endpoint's "options" setting.
type options struct {
	// Body adds or overrides top-level fields of a request. A null removes one.
	Body providerkit.Fields `json:"body"`
	// FirstToolChoice is "required" or a tool's name. It forces a call in the first request of a turn.
	FirstToolChoice string `json:"firstToolChoice"`
}

func parseOptions(endpoint sdk.Endpoint) (options, error) {
	o, err := providerkit.ParseOptions[options](endpoint,
		`openai takes "body", an object of request fields, and "firstToolChoice", which is "required" or a tool's name`)
	if err != nil {
		return o, err
	}
	return o, o.Body.Forbid(endpoint, "model", "messages", "tools", "n")
}
