package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// Tool is something that the model can call. [NewTool] makes one.
type Tool struct {
	info  ToolInfo
	input reflect.Type
	run   func(context.Context, *Call, json.RawMessage) (Result, error)
}

// NewTool makes a tool of a function. The schema of its arguments is inferred
// from In: a field is optional if it is tagged omitempty, and its jsonschema
// tag describes it. The host checks the arguments before run sees them.
//
// Calls may run at the same time. When ctx ends, run must return within the
// tool's grace period, or the plugin is killed. An error, or a panic, becomes
// a failed result that the model reads.
func NewTool[In any](info ToolInfo, run func(ctx context.Context, call *Call, in In) (Result, error)) Tool {
	return Tool{
		info:  info,
		input: reflect.TypeFor[In](),
		run: func(ctx context.Context, call *Call, arguments json.RawMessage) (Result, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return Result{}, fmt.Errorf("invalid arguments: %w", err)
			}
			return run(ctx, call, in)
		},
	}
}

func (t Tool) describe() (ToolInfo, error) {
	info := t.info
	if len(info.Parameters) > 0 {
		return info, nil
	}
	var err error
	if info.Parameters, err = schemaOf(t.input); err != nil {
		return info, fmt.Errorf("arguments of tool %s: %w", info.Name, err)
	}
	return info, nil
}

// Result is how a call ended.
type Result struct {
	// Text is for the model. It follows whatever was written to the [Call], and need not be valid UTF-8.
	Text    string
	Images  []Image
	IsError bool
	// Diff is a unified diff of what the call changed, for the user only.
	Diff string
	// Fallback is a call for the host to try instead, through the same gate. A third party can name only its own tools.
	Fallback *ToolCall
}

// Textf is a result that holds formatted text.
func Textf(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...)}
}

// DeniedError says that a path is out of the plugin's reach. When a tool
// returns one, the host tells the model which grant would allow it, if any.
type DeniedError struct {
	// Path is absolute, with its links resolved.
	Path  string
	Write bool
}

func (e *DeniedError) Error() string {
	if e.Write {
		return fmt.Sprintf("no access to write %s", e.Path)
	}
	return fmt.Sprintf("no access to read %s", e.Path)
}

// ErrDeclined is the error of [Call.Ask] when the user declines, or there is nobody to ask.
var ErrDeclined = errors.New("the user gave no answer")
