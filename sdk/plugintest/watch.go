package plugintest

import (
	"errors"

	"google.golang.org/grpc/status"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Offer is one of a dynamic plugin's lists, as the host gets it.
type Offer struct {
	Tools    []sdk.ToolInfo
	Commands []sdk.CommandInfo
	Problems []string
}

// ToolNames are those of the tools, in order.
func (o Offer) ToolNames() []string {
	var names []string
	for _, tool := range o.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Watcher follows what a dynamic plugin offers, until the test ends.
type Watcher struct{ stream pluginv1.Tools_WatchClient }

// Watch starts the plugin's [sdk.Plugin.Watch]. What that offers can be called once [Watcher.Next] has returned it.
func (p *Process) Watch() *Watcher {
	p.t.Helper()
	stream, err := pluginv1.NewToolsClient(p.conn).Watch(p.t.Context(), &pluginv1.WatchRequest{})
	check(p.t, err)
	return &Watcher{stream}
}

// Next waits for the next list. The error is io.EOF if the plugin has no more, and otherwise has the text of its own.
func (w *Watcher) Next() (offer Offer, err error) {
	list, err := w.stream.Recv()
	if reply, ok := status.FromError(err); err != nil && ok {
		return offer, errors.New(reply.Message())
	}
	for _, tool := range list.GetTools() {
		offer.Tools = append(offer.Tools, sdk.ToolInfo{
			Name: tool.GetName(), Description: tool.GetDescription(), Parameters: tool.GetParameters(),
			Hidden: tool.GetHidden(), Unavailable: tool.GetUnavailable(),
		})
	}
	for _, command := range list.GetCommands() {
		offer.Commands = append(offer.Commands, sdk.CommandInfo{Name: command.GetName(), Description: command.GetDescription()})
	}
	offer.Problems = list.GetProblems()
	return offer, err
}
