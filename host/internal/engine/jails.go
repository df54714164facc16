package engine

import (
	"context"
	"sync"

	"github.com/causyne/causyne/host/internal/approval"
	"github.com/causyne/causyne/host/internal/audit"
	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/launcher"
)

// maxRefusals bounds what a program that tries endless names adds to the audit log.
const maxRefusals = 1000

// jails is the launcher's view of the site, with decisions on hosts taken by policy and audited.
func (s *Site) jails(policy approval.Policy, log *audit.Log, emit event.Sink) (launcher.Config, error) {
	temp, err := s.Planner.Scratch.Mkdir()
	hosts := &hostLog{log: log, emit: emit, seen: map[hostDecision]bool{}}
	return launcher.Config{
		Jail: s.Jail, Planner: s.Planner, Temp: temp, Settings: s.Settings.PluginSettings,
		Network: egress.System(), Grants: s.Settings.AllowNet,
		ApproveHost: func(ctx context.Context, plugin string, target egress.Target) bool {
			return policy.ApproveHost(ctx, plugin, target.Host) && hosts.record(hostDecision{plugin, target, true})
		},
		Tampered: func(path, warning string) {
			emit(event.Notice{Text: warning})
			if err := log.Tampered(path); err != nil {
				emit(event.Notice{Text: err.Error()})
			}
		},
		Denied: func(plugin string, denial egress.Denial) { hosts.record(hostDecision{plugin, denial.Target, false}) },
	}, err
}

type hostDecision struct {
	plugin   string
	target   egress.Target
	approved bool
}

// hostLog writes each decision on a host once.
type hostLog struct {
	log  *audit.Log
	emit event.Sink

	mu   sync.Mutex
	seen map[hostDecision]bool
}

// record reports whether the decision is on record. A contact that is not, is not made.
func (h *hostLog) record(d hostDecision) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.seen[d] && (d.approved || len(h.seen) < maxRefusals) {
		if err := h.log.Host(d.plugin, d.target.String(), d.approved); err != nil {
			h.emit(event.Notice{Text: err.Error()})
			return false
		}
		h.seen[d] = true
	}
	return h.seen[d]
}
