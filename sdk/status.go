package sdk

import (
	"sync"

	"github.com/causyne/causyne/sdk/pluginv1"
)

type statusServer struct {
	pluginv1.UnimplementedStatusServer
	plugin Plugin
	setup  *Setup
}

func (s *statusServer) Watch(_ *pluginv1.StatusRequest, stream pluginv1.Status_WatchServer) error {
	if s.plugin.Status == nil {
		return nil
	}
	var sending sync.Mutex
	return s.plugin.Status(stream.Context(), s.setup, func(line string) {
		sending.Lock()
		defer sending.Unlock()
		// A broken stream also ends the context, which is where the plugin learns of it.
		_ = stream.Send(&pluginv1.StatusLine{Text: []byte(line)})
	})
}
