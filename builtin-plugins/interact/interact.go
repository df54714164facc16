// Package interact is the bundled plugin through which the model keeps the user posted, and asks them.
package interact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// Plugin returns the plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "interact",
		Version:     "1.0.0",
		Description: "Keeps a to-do list, and asks the user questions",
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.ToolInfo{
				Name:        "todo_write",
				Description: "Show the user your to-do list for a task of several steps. Give the whole list each time, and update it as you go.",
				Parameters:  json.RawMessage(todoSchema),
				Shapes:      []sdk.Shape{sdk.ShapeBuildApp, sdk.ShapeIntegrate, sdk.ShapeMaintain},
			}, writeTodos),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "ask_user",
				Description: "Ask the user a question, when the choice is theirs and a wrong guess would be costly.",
				Roles:       map[string]sdk.ArgumentRole{"question": sdk.SubjectArgument},
			}, ask),
		},
	}
}

const todoSchema = `{"type":"object","required":["todos"],"properties":{"todos":{"type":"array","maxItems":50,"items":{
"type":"object","required":["content","status"],"properties":{
"content":{"type":"string","minLength":1,"maxLength":300},"status":{"type":"string","enum":["pending","in_progress","completed"]}}}}}}`

type todoList struct {
	Todos []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"`
}

// writeTodos stores nothing: the list is the call's arguments, which front ends show and the journal keeps.
func writeTodos(_ context.Context, _ *sdk.Call, list todoList) (sdk.Result, error) {
	var open strings.Builder
	done := 0
	for _, todo := range list.Todos {
		if todo.Status == "completed" {
			done++
		} else {
			fmt.Fprintf(&open, "\n- %s (%s)", todo.Content, todo.Status)
		}
	}
	return sdk.Textf("%d of %d done.%s", done, len(list.Todos), &open), nil
}

type question struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" jsonschema:"likely answers; the user may give another"`
}

func ask(ctx context.Context, call *sdk.Call, in question) (sdk.Result, error) {
	if strings.TrimSpace(in.Question) == "" {
		return sdk.Result{}, errors.New("the question is empty")
	}
	answer, err := call.Ask(ctx, in.Question, in.Choices...)
	if errors.Is(err, sdk.ErrDeclined) {
		err = errors.New("the user gave no answer, or there is nobody to ask; take the safest course, and say what you assumed")
	}
	return sdk.Textf("The user answered: %s", answer), err
}
