package engine

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// maxStatus bounds a status line, in bytes.
const maxStatus = 200

// watchStatuses follows each status line that is not being followed. With nobody to read them, it starts nothing.
func (s *Session) watchStatuses(plugins []*manifest.Plugin) {
	for _, plugin := range plugins {
		if !plugin.Status || plugin.Revoked != "" || s.policy.User == nil {
			continue
		}
		if _, followed := s.statuses.LoadOrStore(plugin.Digest, true); !followed {
			s.spawn(func(ctx context.Context) {
				defer s.statuses.Delete(plugin.Digest)
				s.watchStatus(ctx, plugin)
			})
		}
	}
}

func (s *Session) watchStatus(ctx context.Context, plugin *manifest.Plugin) {
	instance, _, err := s.launcher.Acquire(ctx, s.specOf(plugin))
	if err != nil {
		if ctx.Err() == nil {
			s.warn(fmt.Sprintf("%s has no status line: %v", plugin.Name, err))
		}
		return
	}
	stream, err := pluginv1.NewStatusClient(instance.Conn).Watch(ctx, &pluginv1.StatusRequest{})
	for err == nil {
		var line *pluginv1.StatusLine
		if line, err = stream.Recv(); err == nil {
			text := line.GetText()
			s.emit(event.PluginStatus{Plugin: plugin.Name, Text: conversation.Valid(string(text[:min(len(text), maxStatus)]))})
		}
	}
	if !errors.Is(err, io.EOF) { // a plugin that has said all it had to keeps its line
		s.emit(event.PluginStatus{Plugin: plugin.Name})
	}
}
