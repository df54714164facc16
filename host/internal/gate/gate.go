// Package gate is the one path that every tool call takes. It fails closed, and
// whatever goes wrong on it becomes a result that the model can act on.
package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/causyne/causyne/host/internal/approval"
	"github.com/causyne/causyne/host/internal/audit"
	"github.com/causyne/causyne/host/internal/catalog"
	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/host/internal/mode"
	"github.com/causyne/causyne/sdk"
)

// Gate runs a session's tool calls.
type Gate struct {
	Catalog  *catalog.Catalog
	Policy   approval.Policy
	Launcher *launcher.Launcher
	Audit    *audit.Log
	Spills   *Spills
	Emit     event.Sink
	// Timeout is a call's deadline, and TimeoutLimit the most that a model may ask for.
	Timeout, TimeoutLimit time.Duration
}

// checked is a call whose tool exists and whose arguments are valid.
type checked struct {
	conversation.Call
	tool      *catalog.Tool
	arguments []byte
	request   approval.Request
	commands  []string
	timeout   time.Duration
}

// Call takes a call through the path, and then its fallback if it names one.
func (g *Gate) Call(ctx context.Context, call conversation.Call) conversation.Result {
	result, fallback := g.pass(ctx, call)
	if fallback != nil && ctx.Err() == nil {
		fallback.ID = call.ID
		second, _ := g.pass(ctx, *fallback) // one fallback, so that plugins cannot make a loop
		second.Text = strings.TrimSpace(fmt.Sprintf("%s\n[%s was tried instead:]\n%s", result.Text, fallback.Name, second.Text))
		result = second
	}
	result.CallID, result.Name, result.Text = call.ID, call.Name, conversation.Valid(result.Text)
	return result
}

func (g *Gate) pass(ctx context.Context, call conversation.Call) (conversation.Result, *conversation.Call) {
	c, err := g.check(call)
	if err != nil {
		return g.refuse(call, "", "Error", err), nil
	}
	if err := g.Policy.Approve(ctx, c.request); err != nil {
		return g.refuse(call, c.request.Class.String(), "Refused", err), nil
	}
	if err := g.Audit.Started(call, c.request.Class.String()); err != nil {
		return call.Fail(fmt.Sprintf("Not run, since it could not be recorded: %v", err)), nil
	}
	start := time.Now()
	result, fallback := g.run(ctx, c)
	g.record(g.Audit.Finished(call, result.IsError, time.Since(start)))
	return result, fallback
}

func (g *Gate) refuse(call conversation.Call, class, word string, reason error) conversation.Result {
	g.record(g.Audit.Refused(call, class, reason.Error()))
	return call.Fail(fmt.Sprintf("%s: %v.", word, reason))
}

func (g *Gate) record(err error) {
	if err != nil {
		g.Emit(event.Notice{Text: err.Error()})
	}
}

// check finds the tool, validates the arguments, and classes the call by what they mean.
func (g *Gate) check(call conversation.Call) (checked, error) {
	tool, err := g.Catalog.Find(call.Name)
	if err != nil {
		return checked{}, err
	}
	arguments, err := tool.Check(call.Arguments)
	if err != nil {
		return checked{}, err
	}
	commands, commandErr := catalog.WithRole[string](arguments, sdk.CommandArgument)
	destructive, destructiveErr := catalog.WithRole[bool](arguments, sdk.DestructiveArgument)
	timeouts, timeoutErr := catalog.WithRole[sdk.Duration](arguments, sdk.TimeoutArgument)
	c := checked{
		Call: call, tool: tool, arguments: arguments.JSON(), commands: commands,
		request: approval.Request{Tool: tool.Name, Class: tool.Class},
		timeout: cmp.Or(time.Duration(tool.TimeoutMs)*time.Millisecond, g.Timeout),
	}
	for _, command := range commands {
		c.request.RaiseForCommand(command)
	}
	if slices.Contains(destructive, true) {
		c.request.Raise(mode.Dangerous, "it can destroy files")
	}
	if asked := time.Duration(cmp.Or(timeouts...)); asked > 0 {
		c.timeout = min(asked, g.TimeoutLimit)
	}
	return c, errors.Join(commandErr, destructiveErr, timeoutErr)
}

// OnlyReads reports whether a call may run beside others.
func (g *Gate) OnlyReads(call conversation.Call) bool {
	tool, err := g.Catalog.Find(call.Name)
	return err == nil && tool.Class == mode.Safe
}

// Describe is a call as front ends show it.
func (g *Gate) Describe(call conversation.Call) event.ToolCall {
	described := event.ToolCall{ID: call.ID, Name: call.Name, Arguments: json.RawMessage(call.Arguments)}
	if !call.Wellformed() {
		described.Arguments, _ = json.Marshal(call.Arguments) // a string always can be
	}
	if tool, err := g.Catalog.Find(call.Name); err == nil {
		// What is wrong with the arguments is for the call's result to say.
		arguments, _ := tool.Check(call.Arguments)
		commands, _ := catalog.WithRole[string](arguments, sdk.CommandArgument)
		paths, _ := catalog.WithRole[string](arguments, sdk.PathArgument)
		if len(commands) > 0 {
			paths = nil
		}
		described.Subject = strings.Join(append(commands, paths...), " ")
	}
	return described
}
