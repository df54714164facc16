package anthropic

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// seal is what a part's Opaque holds.
type seal struct {
	// Signature is set on thinking that may be sent back. llama.cpp's is empty.
	Signature *string `json:"signature,omitempty"`
	// Redacted is the whole of a redacted block.
	Redacted string `json:"redacted,omitempty"`
	// Fresh marks a reply that was made without any earlier thinking. Its own
	// signatures hold only while that thinking stays out, in a resumed session too.
	Fresh bool `json:"fresh,omitempty"`
}

func sealOf(part sdk.Part) seal {
	var s seal
	if json.Unmarshal(part.Opaque, &s) != nil {
		return seal{}
	}
	return s
}

func (s seal) opaque() []byte {
	data, _ := json.Marshal(s) // strings and a bool cannot fail
	return data
}

// appendThinking skips thinking that was never signed.
func appendThinking(blocks []block, part sdk.Part) []block {
	switch s := sealOf(part); {
	case s.Redacted != "":
		return append(blocks, block{Type: typeRedacted, Data: s.Redacted})
	case s.Signature != nil:
		return append(blocks, block{Type: typeThinking, Thinking: &part.Text, Signature: s.Signature})
	}
	return blocks
}

// lastFresh finds the message from which thinking is sent back.
func lastFresh(conversation []sdk.Message) int {
	for i, m := range slices.Backward(conversation) {
		if len(m.Parts) > 0 && sealOf(m.Parts[0]).Fresh {
			return i
		}
	}
	return 0
}

func markFresh(parts []sdk.Part) {
	if len(parts) > 0 {
		s := sealOf(parts[0])
		s.Fresh = true
		parts[0].Opaque = s.opaque()
	}
}

// refusesThinking reports whether the server refused thinking that was sent back. Recent models
// bind a signature to all that came before it, so a summary or a new tool is enough to void it.
func refusesThinking(err error) bool {
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	return ok && failure.Kind == sdk.ErrorBadRequest && strings.Contains(failure.Message, "thinking") &&
		slices.ContainsFunc([]string{"signature", "cannot be modified", "Invalid `data`"}, func(phrase string) bool {
			return strings.Contains(failure.Message, phrase)
		})
}
