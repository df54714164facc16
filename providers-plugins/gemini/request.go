package gemini

import (
	"encoding/json"
	"fmt"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// prompt is the share of a request that the user's options cannot change.
type prompt struct {
	Tools    []toolbox `json:"tools,omitempty"`
	System   *content  `json:"systemInstruction,omitempty"`
	Contents []content `json:"contents"`
}

type toolbox struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Parameters go by this name because the older "parameters" cannot describe a map.
	Parameters *schema `json:"parametersJsonSchema,omitempty"`
}

// options is an endpoint's "options" setting.
type options struct {
	// Body adds top-level fields to a request. Its generationConfig is merged field by field.
	Body providerkit.Fields `json:"body"`
}

func encodeRequest(request sdk.Request) ([]byte, error) {
	f := familyOf(request.Model)
	fields, err := settings(request, f)
	if err != nil {
		return nil, err
	}
	p := prompt{Contents: encodeContents(request.Messages, f)}
	if request.System != "" {
		p.System = &content{Parts: []part{{Text: &request.System}}}
	}
	var functions []declaration
	for _, t := range request.Tools {
		functions = append(functions, declaration{Name: t.Name, Description: t.Description, Parameters: translateSchema(t.Parameters)})
	}
	if functions != nil {
		p.Tools = []toolbox{{functions}}
	}
	return providerkit.Encode(p, fields)
}

// settings gives the fields beside the prompt.
func settings(request sdk.Request, f family) (providerkit.Fields, error) {
	o, err := providerkit.ParseOptions[options](request.Endpoint, `gemini takes "body", an object of request fields`)
	if err != nil {
		return nil, err
	}
	if err := o.Body.Forbid(request.Endpoint, "model", "contents", "systemInstruction", "tools"); err != nil {
		return nil, err
	}
	fields := providerkit.Fields{}
	fields.Override(o.Body)
	var chosen providerkit.Fields
	if text := fields["generationConfig"]; text != nil && json.Unmarshal(text, &chosen) != nil {
		return nil, fmt.Errorf(`the options of endpoint %q: "generationConfig" is %s; make it an object`, request.Endpoint.Name, text)
	}
	if err := chosen.Forbid(request.Endpoint, "candidateCount"); err != nil {
		return nil, err
	}
	if len(request.Tools) == 0 {
		delete(fields, "toolConfig")
	}
	fields["generationConfig"], err = providerkit.Marshal(generationConfig(request, f, chosen))
	return fields, err
}

func generationConfig(request sdk.Request, f family, chosen providerkit.Fields) providerkit.Fields {
	config := providerkit.Fields{}
	if request.MaxOutputTokens > 0 {
		config["maxOutputTokens"] = fmt.Append(nil, request.MaxOutputTokens)
	}
	if thinking := f.thinking(request.Effort, request.MaxOutputTokens); thinking != (thinkingConfig{}) {
		config["thinkingConfig"], _ = json.Marshal(thinking) // strings and numbers cannot fail
	}
	config.Override(chosen)
	return config
}
