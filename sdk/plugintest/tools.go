package plugintest

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Call is a tool call to make.
type Call struct {
	Tool string
	// Arguments are marshalled to JSON.
	Arguments any
	// OnOutput, if set, sees streamed output as it arrives.
	OnOutput func(chunk []byte)
	// Answer, if set, answers the tool's questions, which are otherwise declined.
	Answer func(question string, choices []string) string
}

// Outcome is all that a call sent to the host.
type Outcome struct {
	// Result's Text starts with the output that was streamed.
	sdk.Result
	Progress []string
	Denied   *sdk.DeniedError
}

// Call runs a tool to its end.
func (p *Process) Call(tool string, arguments any) Outcome {
	p.t.Helper()
	return p.Do(p.t.Context(), Call{Tool: tool, Arguments: arguments})
}

// Do runs a call. When ctx ends it cancels the call as the host does, and waits for the last result.
func (p *Process) Do(ctx context.Context, call Call) Outcome {
	p.t.Helper()
	arguments, err := json.Marshal(call.Arguments)
	check(p.t, err)
	streamCtx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	stream, err := pluginv1.NewToolsClient(p.conn).Call(streamCtx)
	check(p.t, err)

	inputs := make(chan *pluginv1.CallInput, 1)
	inputs <- &pluginv1.CallInput{Input: &pluginv1.CallInput_Start{
		Start: &pluginv1.ToolCall{Id: "call_1", Name: call.Tool, Arguments: arguments},
	}}
	go send(streamCtx, stream, inputs)
	defer context.AfterFunc(ctx, func() {
		select {
		case inputs <- &pluginv1.CallInput{Input: &pluginv1.CallInput_Cancel{Cancel: &pluginv1.Cancel{}}}:
		case <-streamCtx.Done():
		}
	})()

	var output strings.Builder
	var progress []string
	for {
		event, err := stream.Recv()
		check(p.t, err)
		switch event := event.GetEvent().(type) {
		case *pluginv1.CallEvent_Output:
			output.Write(event.Output)
			if call.OnOutput != nil {
				call.OnOutput(event.Output)
			}
		case *pluginv1.CallEvent_Progress:
			progress = append(progress, string(event.Progress))
		case *pluginv1.CallEvent_Question:
			inputs <- call.answer(event.Question)
		case *pluginv1.CallEvent_Result:
			return outcome(output.String(), progress, event.Result)
		}
	}
}

// send is the stream's only sender. A failure to send surfaces on the receiving side.
func send(ctx context.Context, stream pluginv1.Tools_CallClient, inputs <-chan *pluginv1.CallInput) {
	for {
		select {
		case input := <-inputs:
			_ = stream.Send(input)
		case <-ctx.Done():
			return
		}
	}
}

func (c Call) answer(q *pluginv1.Question) *pluginv1.CallInput {
	answer := &pluginv1.Answer{Id: q.GetId(), Declined: c.Answer == nil}
	if c.Answer != nil {
		answer.Text = []byte(c.Answer(string(q.GetText()), q.GetChoices()))
	}
	return &pluginv1.CallInput{Input: &pluginv1.CallInput_Answer{Answer: answer}}
}

func outcome(output string, progress []string, result *pluginv1.CallResult) Outcome {
	o := Outcome{Progress: progress, Result: sdk.Result{
		Text:     output + string(result.GetText()),
		IsError:  result.GetIsError(),
		Diff:     string(result.GetDiff()),
		Fallback: decodeCall(result.GetFallback()),
	}}
	for _, image := range result.GetImages() {
		o.Images = append(o.Images, sdk.Image{MediaType: image.GetMediaType(), Data: image.GetData()})
	}
	if denial := result.GetDenial(); denial != nil {
		o.Denied = &sdk.DeniedError{Path: string(denial.GetPath()), Write: denial.GetWrite()}
	}
	return o
}
