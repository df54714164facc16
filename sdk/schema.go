package sdk

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf infers a JSON Schema. A field is optional if it is tagged omitempty
// or omitzero, and its jsonschema tag is its description.
func schemaOf(t reflect.Type) (json.RawMessage, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[Duration](): {Types: []string{"number", "string"}},
		},
	})
	if err != nil {
		return nil, err
	}
	dropNull(schema)
	return json.Marshal(schema)
}

// dropNull removes the "null" that inference adds to slices and pointers: it
// costs tokens in every request, and some vendors reject it.
func dropNull(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" {
		s.Type, s.Types = s.Types[1], nil
	}
	dropNull(s.Items)
	for _, property := range s.Properties {
		dropNull(property)
	}
}
