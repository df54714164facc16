package openai

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// readReply reads a successful response to its end, since the usage follows the finish.
func readReply(response io.Reader, draft *draft) (sdk.Reply, error) {
	for event, err := range providerkit.Events(response) {
		if err == nil {
			err = readEvent(event, draft)
		}
		// A stream that breaks after the finish loses only the usage.
		if failure, ok := errors.AsType[*sdk.ProviderError](err); ok && failure.Kind == sdk.ErrorNetwork && draft.finish != "" {
			break
		}
		if err != nil {
			return sdk.Reply{}, err
		}
	}
	return draft.reply()
}

func readEvent(event providerkit.Event, draft *draft) error {
	draft.ended = event.Done || event.Whole
	if event.Done {
		return nil
	}
	var c chunk
	switch err := json.Unmarshal(event.Data, &c); {
	case event.Whole && (err != nil || len(c.Choices) == 0):
		return providerkit.Unexpected("chat completion", event.Data)
	case err != nil:
		return providerkit.Malformed(event.Data)
	case c.Object == "error":
		return providerkit.ParseProblem(event.Data).Err()
	}
	return draft.add(c)
}
