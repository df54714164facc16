package gemini

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestSchemasAreTranslated(t *testing.T) {
	const defs = `"$defs":{"a/b":{"type":"string","description":"inner"},"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}}`
	for from, want := range map[string]string{
		`{"type":["null","string"],"format":"uri","default":"x"}`:       `{"type":"string"}`,
		`{"type":["string","array"],"description":"d"}`:                 `{"description":"d","anyOf":[{"type":"string"},{"type":"array","items":{}}]}`,
		`{"$ref":"#/$defs/a~1b","description":"outer"}`:                 `{"type":"string","description":"outer"}`,
		`{"$ref":"#/$defs/node"}`:                                       `{"type":"object","properties":{"next":{"type":"object"}}}`,
		`{"$ref":"#"}`:                                                  `{"type":"object"}`,
		`{"$ref":"other.json"}`:                                         `{}`,
		`true`:                                                          `{}`,
		`{"const":"x"}`:                                                 `{"type":"string","enum":["x"]}`,
		`{"type":"integer","enum":[1,2],"minimum":0}`:                   `{"type":"integer","description":"(one of 1, 2)","minimum":0}`,
		`{"oneOf":[{"type":"string"},{"type":"number"}]}`:               `{"anyOf":[{"type":"string"},{"type":"number"}]}`,
		`{"type":"object","additionalProperties":{"type":"string"}}`:    `{"type":"object","additionalProperties":{"type":"string"}}`,
		`{"properties":{"z":{},"$ref":{}},"required":["z","gone"]}`:     `{"type":"object","properties":{"z":{},"$ref":{}},"required":["z"]}`,
		`{"allOf":[{"properties":{"a":{}}},{"required":["a"]}]}`:        `{"type":"object","properties":{"a":{}},"required":["a"]}`,
		`{"type":"string","required":true,"minimum":"no","enum":["a"]}`: `{"type":"string","enum":["a"]}`,
	} {
		parameters := json.RawMessage(`{"type":"object","properties":{"p":` + from + `},` + defs + `}`)
		body := accepted(t, sdk.Request{Model: "gemini-3.5-flash", Tools: []sdk.ToolDefinition{{Name: "f", Parameters: parameters}}})
		wantText(t, body, `{"type":"object","properties":{"p":`+want+`}}}`)
	}
}

func TestTopOfASchemaIsAnObjectOrAbsent(t *testing.T) {
	for from, want := range map[string]string{
		``:                                  `null`,
		`{"type":"object","properties":{}}`: `null`,
		`{"anyOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}]}`: `{"type":"object","properties":{"a":{},"b":{}}}`,
	} {
		if got := plugintest.JSON(translateSchema(json.RawMessage(from))); string(got) != want {
			t.Errorf("%s: got %s, want %s", from, got, want)
		}
	}
}

func TestReferencesThatMultiplyAreBounded(t *testing.T) {
	var defs []string
	for i := range 40 {
		defs = append(defs, fmt.Sprintf(`"%d":{"properties":{"a":{"$ref":"#/$defs/%d"},"b":{"$ref":"#/$defs/%[2]d"}}}`, i, i+1))
	}
	got := plugintest.JSON(translateSchema(json.RawMessage(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(defs, ",") + `}}`)))
	if len(got) < 1000 || len(got) > 64<<10 {
		t.Errorf("the schema has %d bytes", len(got))
	}
}
