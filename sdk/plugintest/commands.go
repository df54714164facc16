package plugintest

import (
	"errors"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Command runs one of the plugin's slash commands.
func (p *Process) Command(name string, arguments ...string) (sdk.CommandResult, error) {
	p.t.Helper()
	request := &pluginv1.CommandRequest{Name: name}
	for _, argument := range arguments {
		request.Arguments = append(request.Arguments, []byte(argument))
	}
	response, err := pluginv1.NewCommandsClient(p.conn).Run(p.t.Context(), request)
	check(p.t, err)
	if response.GetIsError() {
		return sdk.CommandResult{}, errors.New(string(response.GetText()))
	}
	return sdk.CommandResult{Text: string(response.GetText()), Prompt: string(response.GetPrompt())}, nil
}
