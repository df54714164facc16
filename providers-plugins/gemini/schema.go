package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// schema is the share of JSON Schema that Gemini follows. Translating to it may
// widen a schema, which is safe: the host checks arguments against the original.
type schema struct {
	Type        string             `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Enum        []json.RawMessage  `json:"enum,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  properties[schema] `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	AnyOf       []schema           `json:"anyOf,omitempty"`
}

// source is a schema as a tool wrote it, with its subschemas still to be read.
type source struct {
	Ref                 string `json:"$ref"`
	Type                typeList
	Description         string
	Enum                []json.RawMessage
	Const               json.RawMessage
	Minimum, Maximum    bound
	Items               json.RawMessage
	Properties          properties[json.RawMessage]
	Required            []string
	Values              json.RawMessage `json:"additionalProperties"`
	AllOf, AnyOf, OneOf []json.RawMessage
}

// bound is empty unless it is a number. A json.Number would end the decoding of its whole schema.
type bound json.Number

func (b *bound) UnmarshalJSON(value []byte) error {
	_ = json.Unmarshal(value, (*json.Number)(b))
	return nil
}

type typeList []string

func (t *typeList) UnmarshalJSON(value []byte) error {
	var one string
	if json.Unmarshal(value, &one) == nil {
		*t = typeList{one}
	} else {
		_ = json.Unmarshal(value, (*[]string)(t)) // a type that is neither is no constraint
	}
	return nil
}

// translateSchema gives a function's parameters, which must be an object, or nil if it has none.
func translateSchema(root json.RawMessage) *schema {
	t := translator{root: root, open: []string{"#"}, refsLeft: maxRefs}
	s := t.translate(root)
	for _, branch := range s.AnyOf {
		s.addProperties(branch.Properties)
	}
	if len(s.Properties) == 0 && s.Values == nil {
		return nil
	}
	return &schema{Type: "object", Properties: s.Properties, Required: s.Required, Values: s.Values}
}

const (
	// maxRefs bounds the references that are written out, since a few can multiply without a cycle.
	maxRefs = 256
	// maxDepth is where a schema comes to allow anything. Each level reads all that is below it again.
	maxDepth = 32
)

type translator struct {
	root     json.RawMessage
	open     []string // the references that are being written out
	refsLeft int
	depth    int
}

func (t *translator) translate(text json.RawMessage) schema {
	if t.depth == maxDepth {
		return schema{}
	}
	t.depth++
	defer func() { t.depth-- }()
	var from source
	_ = json.Unmarshal(text, &from) // what cannot be read, such as the schema true, allows anything
	s := schema{Description: from.Description, Minimum: json.Number(from.Minimum), Maximum: json.Number(from.Maximum), Required: from.Required}
	s.allow(from)
	for _, p := range from.Properties {
		s.Properties = append(s.Properties, property[schema]{p.name, t.translate(p.schema)})
	}
	s.Items, s.Values = t.subschema(from.Items), t.subschema(from.Values)
	if from.Ref != "" {
		s.merge(t.follow(from.Ref))
	}
	for _, part := range from.AllOf {
		s.merge(t.translate(part))
		var demands struct{ Required []string }
		_ = json.Unmarshal(part, &demands) // one part may require what another describes
		s.merge(schema{Required: demands.Required})
	}
	for _, branch := range slices.Concat(from.AnyOf, from.OneOf) {
		s.AnyOf = append(s.AnyOf, t.translate(branch))
	}
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return !s.Properties.has(name) })
	return s.typed(from.Type)
}

func (t *translator) subschema(text json.RawMessage) *schema {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	return new(t.translate(text))
}

// follow writes out a reference. One that recurs keeps only its type.
func (t *translator) follow(ref string) schema {
	target := t.resolve(ref)
	if slices.Contains(t.open, ref) || t.refsLeft == 0 {
		var from source
		_ = json.Unmarshal(target, &from) // as in translate
		return schema{Description: from.Description}.typed(from.Type)
	}
	t.open, t.refsLeft = append(t.open, ref), t.refsLeft-1
	defer func() { t.open = t.open[:len(t.open)-1] }()
	return t.translate(target)
}

// resolve finds what a JSON pointer into the root names, or nil.
func (t *translator) resolve(ref string) json.RawMessage {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil
	}
	target := t.root
	for _, name := range strings.Split(pointer, "/")[1:] {
		var fields map[string]json.RawMessage
		if json.Unmarshal(target, &fields) != nil {
			return nil
		}
		target = fields[strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")]
	}
	return target
}

// allow takes over the allowed values. Gemini's enums hold only strings, so others are told in words.
func (s *schema) allow(from source) {
	values := from.Enum
	if from.Const != nil {
		values = []json.RawMessage{from.Const}
	}
	if !slices.ContainsFunc(values, func(v json.RawMessage) bool { return v[0] != '"' }) {
		s.Enum = values
		return
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	s.Description = strings.TrimSpace(s.Description + " (one of " + strings.Join(words, ", ") + ")")
}

// merge fills in what s leaves open.
func (s *schema) merge(other schema) {
	s.Type, s.Description = cmp.Or(s.Type, other.Type), cmp.Or(s.Description, other.Description)
	s.Minimum, s.Maximum = cmp.Or(s.Minimum, other.Minimum), cmp.Or(s.Maximum, other.Maximum)
	s.Items, s.Values = cmp.Or(s.Items, other.Items), cmp.Or(s.Values, other.Values)
	if s.Enum == nil {
		s.Enum = other.Enum
	}
	s.AnyOf = append(s.AnyOf, other.AnyOf...)
	s.addProperties(other.Properties)
	for _, name := range other.Required {
		if !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}
}

func (s *schema) addProperties(more properties[schema]) {
	for _, p := range more {
		if !s.Properties.has(p.name) {
			s.Properties = append(s.Properties, p)
		}
	}
}

// typed gives s one type, or a branch for each of several. Null is dropped
// beside another type: Go lists it for every slice and pointer, and it only tempts the model.
func (s schema) typed(types typeList) schema {
	if len(types) > 1 {
		// A type that is named twice would double all that is below it.
		seen := map[string]bool{"null": true}
		types = slices.DeleteFunc(types, func(name string) bool {
			again := seen[name]
			seen[name] = true
			return again
		})
	}
	if len(types) > 1 && s.AnyOf == nil {
		choice := schema{Description: s.Description}
		s.Description = ""
		for _, name := range types {
			choice.AnyOf = append(choice.AnyOf, s.typed(typeList{name}))
		}
		return choice
	}
	switch {
	case len(types) == 1:
		s.Type = types[0]
	case s.Type == "" && s.Properties != nil:
		s.Type = "object"
	case s.Type == "" && s.Enum != nil:
		s.Type = "string"
	}
	return s.fitted()
}

// fitted drops the keywords of other types, which Gemini refuses, and gives an array the items that it demands.
func (s schema) fitted() schema {
	if s.Type != "object" {
		s.Properties, s.Required, s.Values = nil, nil, nil
	}
	if s.Type != "string" {
		s.Enum = nil
	}
	if s.Type == "array" {
		s.Items = cmp.Or(s.Items, &schema{})
	} else {
		s.Items = nil
	}
	return s
}
