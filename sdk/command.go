package sdk

import (
	"context"
	"fmt"
	"slices"

	"github.com/causyne/causyne/sdk/pluginv1"
)

// Command is a slash command. What Run returns is shown to the user.
type Command struct {
	Info CommandInfo
	Run  func(ctx context.Context, request CommandRequest) (CommandResult, error)
}

// CommandRequest is one use of a command.
type CommandRequest struct {
	*Setup
	// Arguments are the words after the command's name.
	Arguments []string
}

// CommandResult is a command's answer.
type CommandResult struct {
	// Text is for the user.
	Text string
	// Prompt, if set, is then sent to the model as the user's task.
	Prompt string
}

type commandServer struct {
	pluginv1.UnimplementedCommandsServer
	commands []Command
	setup    *Setup
	offered  *offered
}

func (s *commandServer) Run(ctx context.Context, request *pluginv1.CommandRequest) (*pluginv1.CommandResponse, error) {
	result, err := s.run(ctx, request)
	if err != nil {
		result = CommandResult{Text: err.Error()}
	}
	return &pluginv1.CommandResponse{Text: []byte(result.Text), Prompt: []byte(result.Prompt), IsError: err != nil}, nil
}

func (s *commandServer) run(ctx context.Context, request *pluginv1.CommandRequest) (CommandResult, error) {
	for _, command := range slices.Concat(s.commands, s.offered.current().Commands) {
		if command.Info.Name == request.GetName() {
			arguments := convert(request.GetArguments(), func(word []byte) string { return string(word) })
			return command.Run(ctx, CommandRequest{Setup: s.setup, Arguments: arguments})
		}
	}
	return CommandResult{}, fmt.Errorf("this plugin has no command /%s", request.GetName())
}
