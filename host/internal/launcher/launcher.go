// Package launcher starts plugins in their jails when they are first needed, and
// afresh when they have ended. It is the host's only user of go-plugin.
package launcher

import (
	"context"
	"fmt"
	"sync"

	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/manifest"
)

// Spec names a process. There is one for each plugin, set of capabilities and endpoint.
type Spec struct {
	Plugin       *manifest.Plugin
	Capabilities manifest.Capabilities
	// Endpoint is the one server that a provider's process may reach.
	Endpoint *egress.Endpoint
}

type key struct {
	plugin, capabilities string
	endpoint             *egress.Endpoint
}

// Launcher owns a session's plugin processes.
type Launcher struct {
	Config

	mu    sync.Mutex
	slots map[key]*slot
}

// slot holds a spec's process. Its lock is held during a launch, so that calls share one.
type slot struct {
	sync.Mutex
	instance *Instance
}

// New returns a launcher that has started nothing yet.
func New(config Config) *Launcher { return &Launcher{Config: config, slots: map[key]*slot{}} }

// Acquire returns the spec's running process, and starts one if there is none or
// its jail no longer guards what it should. The note, if any, says that an
// earlier process has ended, and with it whatever it had started.
func (l *Launcher) Acquire(ctx context.Context, spec Spec) (instance *Instance, note string, err error) {
	s := l.slot(spec)
	s.Lock()
	defer s.Unlock()
	if old := s.instance; old != nil {
		if old.running() {
			path := old.cell.Watch.Outdated()
			if path == "" {
				return old, "", nil
			}
			note = fmt.Sprintf("the %s plugin was restarted to guard %s, which had been created or replaced", spec.Plugin.Name, path)
		} else if !old.reported.Load() {
			note = fmt.Sprintf("the %s plugin had ended, and was restarted", spec.Plugin.Name)
		}
		old.close()
	}
	if s.instance, err = l.launch(ctx, spec); err != nil {
		return nil, note, fmt.Errorf("starting the %s plugin: %w", spec.Plugin.Name, err)
	}
	return s.instance, note, nil
}

func (l *Launcher) slot(spec Spec) *slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := key{spec.Plugin.Name, spec.Capabilities.String(), spec.Endpoint}
	if l.slots[k] == nil {
		l.slots[k] = new(slot)
	}
	return l.slots[k]
}

// Close ends every process. It returns the protected paths that changed since a call last reported them.
func (l *Launcher) Close() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var closing sync.WaitGroup
	for _, s := range l.slots {
		if s.instance != nil {
			closing.Go(s.instance.close)
		}
	}
	closing.Wait()
	var changed []string
	for _, s := range l.slots {
		if s.instance != nil {
			changed = append(changed, s.instance.Tampered()...)
		}
	}
	clear(l.slots)
	return changed
}
