package event

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Marshal is an event as a JSON object with a "type", on one line and without the line's end.
func Marshal(e Event) []byte {
	if from, ok := e.(FromAgent); ok {
		return fmt.Appendf(nil, `{"type":%q,"agent":%q,"event":%s}`, e.Type(), from.Agent, Marshal(from.Event))
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e) // events hold only what JSON can
	fields := bytes.TrimSpace(encoded.Bytes())[1:]
	if len(fields) == 1 {
		return fmt.Appendf(nil, `{"type":%q}`, e.Type())
	}
	return fmt.Appendf(nil, `{"type":%q,%s`, e.Type(), fields)
}
