package openai

import (
	"bytes"
	"encoding/json"
)

// marshal leaves <, > and & as they are: code is full of them, and each escape is six bytes.
func marshal[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// absent reports whether a field was left out or null, which servers do not tell apart.
func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// verbatim is a field that should be a string. Any other value but null stands for its own JSON text.
type verbatim string

func (v *verbatim) UnmarshalJSON(value []byte) error {
	if absent(value) || value[0] == '"' {
		return json.Unmarshal(value, (*string)(v))
	}
	*v = verbatim(value)
	return nil
}
