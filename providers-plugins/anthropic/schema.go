package anthropic

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/causyne/causyne/sdk/providerkit"
)

// inputSchema makes the top of a schema a plain object, as the API demands: one tool with
// a choice there fails every request. The host checks arguments against the original.
func inputSchema(original json.RawMessage) json.RawMessage {
	type branch struct{ Properties providerkit.Fields }
	var top struct {
		branch
		Type                providerkit.Verbatim
		AllOf, AnyOf, OneOf []branch
	}
	fields := providerkit.Fields{}
	if json.Unmarshal(original, &fields) != nil || fields == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	_ = json.Unmarshal(original, &top) // a branch such as true has no properties to give
	branches := slices.Concat(top.AllOf, top.AnyOf, top.OneOf)
	if top.Type == "object" && len(branches) == 0 {
		return original
	}
	properties := providerkit.Fields{}
	for _, b := range append(branches, top.branch) {
		maps.Copy(properties, b.Properties)
	}
	fields.Override(providerkit.Fields{"type": json.RawMessage(`"object"`), "allOf": nil, "anyOf": nil, "oneOf": nil})
	// All of it was just decoded, so it can be encoded.
	fields["properties"], _ = providerkit.Marshal(properties)
	mended, _ := providerkit.Marshal(fields)
	return mended
}
