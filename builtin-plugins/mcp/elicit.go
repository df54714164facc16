package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

const (
	// maxFields bounds the questions of one form, and maxTries the answers to one question.
	maxFields = 50
	maxTries  = 3

	accept, decline, skip = "Accept", "Decline", "Skip"
)

type askFunc func(question string, choices ...string) (string, error)

// elicit puts a server's request to the user: first whether to answer at all, and then a form's fields in turn.
func elicit(request *protocol.ElicitParams, ask askFunc) (*protocol.ElicitResult, error) {
	var form jsonschema.Schema
	if request.RequestedSchema != nil {
		text, _ := json.Marshal(request.RequestedSchema) // it was read from JSON
		if err := json.Unmarshal(text, &form); err != nil {
			return nil, err
		}
	}
	if len(form.Properties) > maxFields {
		return nil, fmt.Errorf("a form may have %d fields", maxFields)
	}
	question := request.Message
	if request.URL != "" {
		question = fmt.Sprintf("The server wants you to open %s\nIf you trust that address, open it, and then accept.\n%s", request.URL, question)
	}
	answer, err := ask(question, accept, decline)
	if err == nil && !slices.Contains([]string{"accept", "yes", "y"}, strings.ToLower(strings.TrimSpace(answer))) {
		return &protocol.ElicitResult{Action: "decline"}, nil
	}
	result := &protocol.ElicitResult{Action: "accept"}
	if err == nil && request.URL == "" {
		result.Content, err = fill(&form, ask)
	}
	if err != nil {
		return &protocol.ElicitResult{Action: "cancel"}, nil //nolint:nilerr // to the server, no answer is an answer
	}
	return result, nil
}

func fill(form *jsonschema.Schema, ask askFunc) (map[string]any, error) {
	content := map[string]any{}
	var asked []string
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		if form.Properties[name] == nil || slices.Contains(asked, name) {
			continue
		}
		asked = append(asked, name)
		value, err := field{form.Properties[name], name, slices.Contains(form.Required, name)}.ask(ask)
		if err != nil {
			return nil, err
		}
		if value != nil {
			content[name] = value
		}
	}
	return content, nil
}

type field struct {
	*jsonschema.Schema
	name     string
	required bool
}

// option is a value that a field allows, and what the user knows it by.
type option struct {
	label string
	value any
}

// ask returns nil for a field that is left out.
func (f field) ask(ask askFunc) (any, error) {
	question, choices := f.question()
	fault := ""
	for range maxTries {
		answer, err := ask(fault+question, choices...)
		if err != nil {
			return nil, err
		}
		value, err := f.read(strings.TrimSpace(answer))
		if err == nil {
			return value, nil
		}
		fault = fmt.Sprintf("That does not fit: %v.\n", err)
	}
	return nil, sdk.ErrDeclined
}

func (f field) question() (text string, choices []string) {
	text = cmp.Or(f.Title, f.name)
	if f.Description != "" {
		text += ": " + f.Description
	}
	for _, option := range f.options() {
		choices = append(choices, option.label)
	}
	if f.Type == "array" {
		text += "\nName one or more, with commas between them."
	}
	if f.Default != nil {
		text += fmt.Sprintf("\nIf you skip it: %s", f.Default)
	}
	if !f.required || f.Default != nil {
		choices = append(choices, skip)
	}
	return text, choices
}

func (f field) options() []option {
	if f.Type == "boolean" {
		return []option{{"Yes", true}, {"No", false}}
	}
	var options []option
	of := cmp.Or(f.Items, f.Schema)
	labels, _ := of.Extra["enumNames"].([]any)
	for i, value := range of.Enum {
		options = append(options, option{fmt.Sprint(value), value})
		if i < len(labels) {
			options[i].label = fmt.Sprint(labels[i])
		}
	}
	for _, titled := range slices.Concat(of.OneOf, of.AnyOf) {
		if titled != nil && titled.Const != nil {
			options = append(options, option{titled.Title, *titled.Const})
		}
	}
	return options
}

// read turns an answer into the field's value.
func (f field) read(answer string) (value any, err error) {
	if _, listed := f.choose(answer); answer == "" || answer == skip && !listed {
		if f.Default != nil {
			err = json.Unmarshal(f.Default, &value)
		} else if f.required {
			err = errors.New("an answer is needed")
		}
		return value, err
	}
	switch f.Type {
	case "array":
		var values []any
		for word := range strings.SplitSeq(answer, ",") {
			chosen, _ := f.choose(strings.TrimSpace(word))
			values = append(values, chosen)
		}
		value = values
	case "number", "integer":
		var number float64
		if json.Unmarshal([]byte(answer), &number) != nil {
			return nil, errors.New("it must be a number")
		}
		value = number
	default:
		value, _ = f.choose(answer)
	}
	resolved, err := f.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return value, resolved.Validate(value)
}

// choose returns the value of the option that the answer names, or else the answer.
func (f field) choose(answer string) (value any, listed bool) {
	for _, option := range f.options() {
		if strings.EqualFold(option.label, answer) || fmt.Sprint(option.value) == answer {
			return option.value, true
		}
	}
	return answer, false
}
