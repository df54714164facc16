package script

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// statusBlock is the exit status with which a hook objects.
const statusBlock = 2

// hook is one of the user's hook programs. The host sends it only the calls that it matches.
type hook struct {
	Event     sdk.HookEventName `json:"event"`
	Command   []string          `json:"command"`
	Workspace string            `json:"workspace"`
	// KnownAs has the names by which the hook knows tools, where those are not today's.
	KnownAs map[string]string `json:"knownAs"`
	Pins    []pin             `json:"pins"`
}

// hookInput is a hook's stdin.
type hookInput struct {
	Event          sdk.HookEventName `json:"event"`
	Tool           string            `json:"tool"`
	Args           any               `json:"args"`
	ToolCallID     string            `json:"toolCallId"`
	WorkspacePaths []string          `json:"workspacePaths"`
	Result         *hookResult       `json:"result,omitempty"`
}

type hookResult struct {
	Success bool   `json:"success"`
	Output  string `json:"output"`
}

func (r *runner) hook(h *hook) sdk.Hook {
	return sdk.Hook{Info: sdk.HookInfo{Event: h.Event}, Run: func(ctx context.Context, event sdk.HookEvent) (sdk.HookAnswer, error) {
		input, err := h.input(event)
		if err != nil {
			return sdk.HookAnswer{}, err
		}
		var stdout, stderr tail
		err = whilePinned(h.Pins, func() error { return r.run(ctx, h.Command, input, &stdout, &stderr) })
		said := strings.TrimSpace(stdout.String() + "\n" + stderr.String())
		switch exit, exited := errors.AsType[*exec.ExitError](err); {
		case err == nil, exited && exit.ExitCode() == statusBlock:
			return sdk.HookAnswer{Block: exited, Text: said}, nil
		case exited && said != "":
			return sdk.HookAnswer{}, fmt.Errorf("%w: %s%s", err, said, r.hint(said))
		}
		return sdk.HookAnswer{}, err
	}}
}

func (h *hook) input(event sdk.HookEvent) ([]byte, error) {
	call := event.Call
	if call == nil {
		return nil, fmt.Errorf("the %s event has no call", event.Name)
	}
	input := hookInput{
		Event: event.Name, Tool: cmp.Or(h.KnownAs[call.Name], call.Name), ToolCallID: call.ID, WorkspacePaths: []string{h.Workspace},
	}
	if result := event.Result; result != nil {
		input.Result = &hookResult{Success: !result.IsError, Output: result.Text}
	}
	// Many hooks only search their input, so the arguments get their plainest
	// spelling: neither the model's "\u0072m" nor an encoder's "\u003e".
	var arguments any
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.UseNumber()
	if err := decoder.Decode(&arguments); err != nil {
		return nil, fmt.Errorf("reading the call's arguments: %w", err)
	}
	input.Args = arguments
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(input)
	return line.Bytes(), err
}
