package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// prompts are the server's, as slash commands.
func (s *server) prompts(ctx context.Context) ([]sdk.Command, error) {
	prompts, err := pages(func(cursor string) ([]*protocol.Prompt, string, error) {
		page, err := s.session.ListPrompts(ctx, &protocol.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Prompts, page.NextCursor, nil
	})
	var commands []sdk.Command
	for _, prompt := range prompts {
		parameters := slices.DeleteFunc(slices.Clone(prompt.Arguments), func(a *protocol.PromptArgument) bool { return a == nil })
		commands = append(commands, sdk.Command{
			Info: sdk.CommandInfo{
				Name:        strings.Join(strings.Fields(prompt.Name), "-"),
				Description: strings.TrimSpace(usage(parameters) + " " + cmp.Or(prompt.Description, prompt.Title)),
			},
			Run: func(ctx context.Context, request sdk.CommandRequest) (sdk.CommandResult, error) {
				arguments, err := bind(parameters, request.Arguments)
				if err != nil {
					return sdk.CommandResult{}, err
				}
				return s.getPrompt(ctx, prompt.Name, arguments)
			},
		})
	}
	return commands, err
}

func (s *server) getPrompt(ctx context.Context, name string, arguments map[string]string) (sdk.CommandResult, error) {
	answer, err := s.session.GetPrompt(ctx, &protocol.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil {
		return sdk.CommandResult{}, s.failure(ctx, err)
	}
	messages := slices.DeleteFunc(answer.Messages, func(m *protocol.PromptMessage) bool { return m == nil })
	dialogue := slices.ContainsFunc(messages, func(m *protocol.PromptMessage) bool { return m.Role != "user" })
	var r rendering
	for _, message := range messages {
		if dialogue {
			r.texts = append(r.texts, fmt.Sprintf("[%s]", message.Role))
		}
		r.add(message.Content)
	}
	result := sdk.CommandResult{Prompt: strings.TrimSpace(r.result().Text)}
	if result.Prompt == "" {
		return result, errors.New("the server's prompt has no text")
	}
	if len(r.images) > 0 {
		result.Text = fmt.Sprintf("Left out %d image(s) of the prompt.", len(r.images))
	}
	return result, nil
}

func usage(parameters []*protocol.PromptArgument) string {
	var words []string
	for _, parameter := range parameters {
		if parameter.Required {
			words = append(words, "<"+parameter.Name+">")
		} else {
			words = append(words, "["+parameter.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// bind takes NAME=VALUE first. The other words fill the other parameters in order, and the last of those takes the rest.
func bind(parameters []*protocol.PromptArgument, words []string) (map[string]string, error) {
	arguments := map[string]string{}
	open := slices.Clone(parameters)
	var loose []string
	for _, word := range words {
		name, value, assigns := strings.Cut(word, "=")
		if i := slices.IndexFunc(open, func(p *protocol.PromptArgument) bool { return p.Name == name }); assigns && i >= 0 {
			arguments[name], open = value, slices.Delete(open, i, i+1)
		} else {
			loose = append(loose, word)
		}
	}
	if len(open) == 0 && len(loose) > 0 {
		return nil, fmt.Errorf("%q is one argument too many; the prompt takes %s", loose[0], cmp.Or(usage(parameters), "none"))
	}
	for i, parameter := range open {
		switch {
		case i >= len(loose) && parameter.Required:
			return nil, fmt.Errorf("the argument %s is missing; the prompt takes %s", parameter.Name, usage(parameters))
		case i >= len(loose):
		case i == len(open)-1:
			arguments[parameter.Name] = strings.Join(loose[i:], " ")
		default:
			arguments[parameter.Name] = loose[i]
		}
	}
	return arguments, nil
}
