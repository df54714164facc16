package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/sdk/pluginv1"
)

const (
	// defaultGrace is what a cancelled call gets if its tool declares no other.
	defaultGrace = 2 * time.Second
	// progressInterval keeps a flood of progress from the front end.
	progressInterval = 100 * time.Millisecond
	maxProgress      = 200
)

var errNoAnswer = errors.New("the plugin gave no result in its grace period")

// exchange streams a call until its result. When ctx ends the plugin is told so, and has its grace period to answer.
func (g *Gate) exchange(ctx context.Context, instance *launcher.Instance, c checked, out *output) (*pluginv1.CallResult, error) {
	streamCtx, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-streamCtx.Done():
		case <-time.After(cmp.Or(time.Duration(c.tool.GraceMs)*time.Millisecond, defaultGrace)):
			hangUp(errNoAnswer)
		}
	})()
	stream, err := pluginv1.NewToolsClient(instance.Conn).Call(streamCtx)
	if err != nil {
		return nil, cmp.Or(context.Cause(streamCtx), err)
	}
	questions := make(chan uint64)
	go send(ctx, stream, c, questions)

	var lastProgress time.Time
	for {
		received, err := stream.Recv()
		if err != nil {
			return nil, cmp.Or(context.Cause(streamCtx), err)
		}
		switch e := received.GetEvent().(type) {
		case *pluginv1.CallEvent_Output:
			out.add(e.Output)
		case *pluginv1.CallEvent_Progress:
			if time.Since(lastProgress) >= progressInterval {
				lastProgress = time.Now()
				g.Emit(event.ToolProgress{ID: c.ID, Text: conversation.Valid(string(e.Progress[:min(len(e.Progress), maxProgress)]))})
			}
		case *pluginv1.CallEvent_Question:
			select {
			case questions <- e.Question.GetId():
			case <-ctx.Done():
			}
		case *pluginv1.CallEvent_Result:
			return e.Result, nil
		}
	}
}

// send is the stream's only sender, apart from the receiver since a frozen plugin
// blocks it. A failure to send surfaces on the receiving side.
func send(ctx context.Context, stream pluginv1.Tools_CallClient, c checked, questions <-chan uint64) {
	_ = stream.Send(&pluginv1.CallInput{Input: &pluginv1.CallInput_Start{
		Start: &pluginv1.ToolCall{Id: c.ID, Name: c.tool.Name, Arguments: c.arguments},
	}})
	for {
		select {
		case id := <-questions: // no front end takes questions
			_ = stream.Send(&pluginv1.CallInput{Input: &pluginv1.CallInput_Answer{Answer: &pluginv1.Answer{Id: id, Declined: true}}})
		case <-ctx.Done():
			_ = stream.Send(&pluginv1.CallInput{Input: &pluginv1.CallInput_Cancel{Cancel: &pluginv1.Cancel{}}})
			return
		}
	}
}
