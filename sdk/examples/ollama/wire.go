package main

import (
	"encoding/json"

	"github.com/causyne/causyne/sdk"
)

type chat struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
}

type message struct {
	Role      string `json:"role"`
	Content   string `json:"content"`
	ToolCalls []tool `json:"tool_calls,omitempty"`
	ToolName  string `json:"tool_name,omitempty"`
}

// tool is both a definition and a call.
type tool struct {
	Type     string   `json:"type,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

// chunk is a line of the reply.
type chunk struct {
	Message      message `json:"message"`
	Error        string  `json:"error"`
	Done         bool    `json:"done"`
	DoneReason   string  `json:"done_reason"`
	InputTokens  int64   `json:"prompt_eval_count"`
	OutputTokens int64   `json:"eval_count"`
}

func encode(request sdk.Request) chat {
	roles := map[sdk.Role]string{sdk.RoleUser: "user", sdk.RoleAssistant: "assistant", sdk.RoleTool: "tool"}
	c := chat{Model: request.Model, Messages: []message{{Role: "system", Content: request.System}}}
	for _, m := range request.Messages {
		encoded := message{Role: roles[m.Role]}
		for _, part := range m.Parts {
			switch {
			case part.Call != nil:
				encoded.ToolCalls = append(encoded.ToolCalls, tool{Function: function{Name: part.Call.Name, Arguments: part.Call.Arguments}})
			case part.Result != nil:
				encoded.ToolName, encoded.Content = part.Result.Name, part.Result.Text
			default:
				encoded.Content += part.Text
			}
		}
		c.Messages = append(c.Messages, encoded)
	}
	for _, t := range request.Tools {
		c.Tools = append(c.Tools, tool{Type: "function", Function: function{Name: t.Name, Description: t.Description, Parameters: t.Parameters}})
	}
	return c
}
