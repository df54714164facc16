package providerkit

import (
	"bytes"
	"encoding/json"
)

// Marshal is [json.Marshal], but leaves <, > and & as they are: code is full of them, and each escape is six bytes.
func Marshal[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// Absent reports whether a field was left out or null, which servers do not tell apart.
func Absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// Verbatim is a field that should be a string. Any other value but null stands for its own JSON text.
type Verbatim string

// UnmarshalJSON takes any value.
func (v *Verbatim) UnmarshalJSON(value []byte) error {
	if Absent(value) || value[0] == '"' {
		return json.Unmarshal(value, (*string)(v))
	}
	*v = Verbatim(value)
	return nil
}

// Tokens is a count that is 0 unless the server wrote a positive number, so that an odd one does not spoil a list of models.
type Tokens int64

// UnmarshalJSON never fails.
func (t *Tokens) UnmarshalJSON(value []byte) error {
	var count json.Number
	if json.Unmarshal(value, &count) == nil {
		n, _ := count.Int64()
		*t = Tokens(max(n, 0))
	}
	return nil
}
