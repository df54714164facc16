package sdk

import (
	"context"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk/pluginv1"
)

// HookEventName names a moment at which hooks run.
type HookEventName string

// The events, and what [HookAnswer] does at each.
const (
	// PreToolUse comes before approval. Block denies the call, and so does an error.
	PreToolUse HookEventName = "PreToolUse"
	// PostToolUse follows a call. Text annotates the result, and Block marks it rejected.
	PostToolUse HookEventName = "PostToolUse"
	// TurnStart comes before a turn's first request. Text is added as context.
	TurnStart HookEventName = "TurnStart"
	// TurnStop comes when the model means to finish. Block sends it back with Text, once a turn.
	TurnStop HookEventName = "Stop"
	// TurnEnd follows a turn. The answer is ignored.
	TurnEnd HookEventName = "TurnEnd"
)

// Hook runs at an event.
type Hook struct {
	Info HookInfo
	Run  func(ctx context.Context, event HookEvent) (HookAnswer, error)
}

// HookEvent is what a hook is told.
type HookEvent struct {
	*Setup
	Name HookEventName
	// Call is set at PreToolUse and PostToolUse, and Result at PostToolUse.
	Call   *ToolCall
	Result *ToolResult
	// Turn is the conversation from the user's message on, at the other events.
	Turn []Message
}

// HookAnswer can object and comment. It can never approve.
type HookAnswer struct {
	Block bool
	Text  string
}

type hookServer struct {
	pluginv1.UnimplementedHooksServer
	hooks []Hook
	setup *Setup
}

// Run runs the hooks that match, in order, up to the first that blocks.
func (s *hookServer) Run(ctx context.Context, wire *pluginv1.HookEvent) (*pluginv1.HookAnswer, error) {
	event := HookEvent{
		Setup:  s.setup,
		Name:   HookEventName(wire.GetEvent()),
		Call:   decodeCall(wire.GetCall()),
		Result: decodeToolResult(wire.GetResult()),
		Turn:   convert(wire.GetTurn(), decodeMessage),
	}
	var texts []string
	block := false
	for _, hook := range s.hooks {
		if block || !hook.Info.matches(event) {
			continue
		}
		answer, err := hook.Run(ctx, event)
		if err != nil {
			return nil, err
		}
		if answer.Text != "" {
			texts = append(texts, answer.Text)
		}
		block = answer.Block
	}
	return &pluginv1.HookAnswer{Block: block, Text: []byte(strings.Join(texts, "\n"))}, nil
}

func (h HookInfo) matches(event HookEvent) bool {
	return h.Event == event.Name &&
		(event.Call == nil || len(h.Tools) == 0 || slices.Contains(h.Tools, "*") || slices.Contains(h.Tools, event.Call.Name))
}
