package sdk

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/causyne/causyne/sdk/pluginv1"
)

type toolServer struct {
	pluginv1.UnimplementedToolsServer
	plugin Plugin
	setup  *Setup

	mu      sync.Mutex
	dynamic []Tool
}

func (s *toolServer) Call(stream pluginv1.Tools_CallServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	start := first.GetStart()
	if start == nil {
		return status.Error(codes.InvalidArgument, "a call must begin with start")
	}
	call := &Call{Setup: s.setup, ID: start.GetId(), stream: stream, answers: make(chan *pluginv1.Answer, 1)}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	go func() {
		defer cancel()
		call.listen()
	}()
	result, err := s.run(ctx, call, start)
	return call.send(&pluginv1.CallEvent{Event: &pluginv1.CallEvent_Result{Result: encodeResult(result, err)}})
}

func (s *toolServer) run(ctx context.Context, call *Call, start *pluginv1.ToolCall) (_ Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.setup.Log.Error("tool panicked", "tool", start.GetName(), "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("tool %s panicked: %v", start.GetName(), cause)
		}
	}()
	s.mu.Lock()
	tools := slices.Concat(s.plugin.Tools, s.dynamic)
	s.mu.Unlock()
	for _, tool := range tools {
		if tool.info.Name == start.GetName() {
			return tool.run(ctx, call, start.GetArguments())
		}
	}
	return Result{}, fmt.Errorf("plugin %s has no tool %q", s.plugin.Name, start.GetName())
}

func encodeResult(result Result, err error) *pluginv1.CallResult {
	if err != nil {
		failed := &pluginv1.CallResult{Text: []byte(err.Error()), IsError: true}
		if denied, ok := errors.AsType[*DeniedError](err); ok {
			failed.Denial = &pluginv1.Denial{Path: []byte(denied.Path), Write: denied.Write}
		}
		return failed
	}
	return &pluginv1.CallResult{
		Text:     []byte(result.Text),
		Images:   encodeImages(result.Images),
		IsError:  result.IsError,
		Diff:     []byte(result.Diff),
		Fallback: encodeCall(result.Fallback),
	}
}

func (s *toolServer) Watch(_ *pluginv1.WatchRequest, stream pluginv1.Tools_WatchServer) error {
	if s.plugin.WatchTools == nil {
		return stream.Send(&pluginv1.ToolList{})
	}
	return s.plugin.WatchTools(stream.Context(), s.setup, func(tools []Tool) error {
		list := &pluginv1.ToolList{}
		for _, tool := range tools {
			info, err := tool.describe()
			if err != nil {
				return err
			}
			list.Tools = append(list.Tools, &pluginv1.ToolDefinition{
				Name: validUTF8(info.Name), Description: validUTF8(info.Description), Parameters: info.Parameters,
			})
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dynamic = slices.Clone(tools)
		return stream.Send(list)
	})
}
