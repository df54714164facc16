package providerkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/causyne/causyne/sdk"
)

// ParseOptions decodes an endpoint's "options" setting, and refuses a key that
// T lacks. Its error ends with usage, which says what the provider takes.
func ParseOptions[T any](endpoint sdk.Endpoint, usage string) (T, error) {
	var options T
	if len(endpoint.Options) == 0 {
		return options, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(endpoint.Options))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&options); err != nil {
		return options, fmt.Errorf("the options of endpoint %q: %w; %s", endpoint.Name, err, usage)
	}
	return options, nil
}

// Fields are top-level fields of a request: a provider's own, or the user's from the option "body".
type Fields map[string]json.RawMessage

// Forbid fails if the user's fields hold one that the provider must decide.
func (f Fields) Forbid(endpoint sdk.Endpoint, names ...string) error {
	for _, name := range names {
		if _, ok := f[name]; ok {
			return fmt.Errorf(`the options of endpoint %q: Causyne decides %q itself; remove it from "body"`, endpoint.Name, name)
		}
	}
	return nil
}

// SetString sets a field, unless the value is empty.
func (f Fields) SetString(name, value string) {
	if value != "" {
		f[name], _ = Marshal(value) // Any string can be encoded.
	}
}

// Override adds or replaces fields by the user's. A null removes one.
func (f Fields) Override(user Fields) {
	maps.Copy(f, user)
	maps.DeleteFunc(f, func(_ string, value json.RawMessage) bool { return Absent(value) })
}

// Encode gives a request's body: the fields of prompt, a struct that has at least one, and then the others.
// The same request gives the same bytes, as prompt caches need.
func Encode[T any](prompt T, others Fields) ([]byte, error) {
	body, err := Marshal(prompt)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w; a tool's schema must be JSON", err)
	}
	if len(others) == 0 {
		return body, nil
	}
	tail, err := Marshal(others)
	if err != nil {
		return nil, fmt.Errorf("encoding the request's options: %w", err)
	}
	// Joining the two objects as text spares the conversation a second pass.
	body[len(body)-1] = ','
	return append(body, tail[1:]...), nil
}
