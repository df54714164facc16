package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

const (
	// defaultGrace is what a cancelled call gets if its tool declares no other.
	defaultGrace = 2 * time.Second
	// progressInterval keeps a flood of progress from the front end.
	progressInterval = 100 * time.Millisecond
	maxProgress      = 200

	maxImages     = 4
	maxImageBytes = 5 << 20
	maxDiff       = 64 << 10
)

var (
	errDeadline = errors.New("the deadline passed")
	errNoAnswer = errors.New("the plugin gave no result in its grace period")
)

// run makes an approved call, and bounds what it gives.
func (g *Gate) run(ctx context.Context, c checked) (conversation.Result, *conversation.Call) {
	if c.tool.Native != nil {
		return c.tool.Native(c.arguments), nil
	}
	instance, restarted, err := g.Launcher.Acquire(ctx, launcher.Spec{Plugin: c.tool.Plugin, Capabilities: c.tool.Granted})
	if err != nil {
		return c.Fail(fmt.Sprintf("Not run: %v", err)), nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errDeadline)
	defer cancel()
	out := g.Spills.newOutput()
	last, err := g.exchange(ctx, instance, c, out)
	stopped := context.Cause(ctx)
	out.add(last.GetText())

	result := conversation.Result{Text: out.finish(), IsError: last.GetIsError() || err != nil}
	var notes []string
	if restarted != "" && c.tool.Granted.Has(sdk.Subprocess) {
		notes = append(notes, "Before this call, "+restarted+". Any background jobs have ended.")
	}
	// A call that succeeded just as it was stopped has succeeded.
	if stopped != nil && result.IsError {
		notes = append(notes, g.describeStop(c, stopped))
	}
	if err != nil {
		notes = append(notes, describeLoss(instance, err))
	}
	notes = append(notes, attach(&result, last)...)
	notes = append(notes, g.explain(instance, c, result, last.GetDenial())...)
	for _, note := range notes {
		result.Text = strings.TrimLeft(strings.TrimRight(result.Text, "\n")+"\n["+note+"]", "\n")
	}
	if fallback := last.GetFallback(); fallback != nil {
		return result, &conversation.Call{Name: fallback.GetName(), Arguments: cmp.Or(string(fallback.GetArguments()), "{}")}
	}
	return result, nil
}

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

func (g *Gate) describeStop(c checked, cause error) string {
	if !errors.Is(cause, errDeadline) {
		return "Interrupted by the user."
	}
	for name, role := range c.tool.Roles {
		if role == sdk.TimeoutArgument {
			return fmt.Sprintf("The call timed out after %s. Its %q argument takes milliseconds, or a string such as \"5m\", up to %s.", c.timeout, name, g.TimeoutLimit)
		}
	}
	return fmt.Sprintf("The call timed out after %s.", c.timeout)
}

// describeLoss is for a call that gave no result. The call is not repeated, since it may have taken effect.
func describeLoss(instance *launcher.Instance, err error) string {
	const after = "The call's outcome is unknown. The plugin starts afresh for the next call."
	switch {
	case status.Code(err) == codes.ResourceExhausted:
		return fmt.Sprintf("The tool's result was over the limit of %d MiB, and is lost.", pluginv1.MaxMessageSize>>20)
	case errors.Is(err, errNoAnswer):
		instance.Kill()
		return "The plugin did not stop when told to, and was killed with all that it had started. " + after
	}
	return fmt.Sprintf("Error: %v\n%s", instance.Lost(err), after)
}

// attach adds the images and the diff, within bounds.
func attach(result *conversation.Result, last *pluginv1.CallResult) (notes []string) {
	diff := last.GetDiff()
	result.Diff = conversation.Valid(string(diff[:min(len(diff), maxDiff)]))
	for _, image := range last.GetImages() {
		if len(image.GetData()) <= maxImageBytes && len(result.Images) < maxImages {
			result.Images = append(result.Images, conversation.Image{MediaType: image.GetMediaType(), Data: image.GetData()})
		}
	}
	if left := len(last.GetImages()) - len(result.Images); left > 0 {
		notes = append(notes, fmt.Sprintf("Left out %d image(s): a result may have %d, of %d MiB each.", left, maxImages, maxImageBytes>>20))
	}
	return notes
}
