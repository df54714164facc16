// Package launcher starts plugins in their jails when they are first needed, and
// afresh when they have ended. It is the host's only user of go-plugin.
package launcher

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/sdk"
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
	// spawns is set if the process can leave jobs running between calls.
	spawns bool
	// note says why the last process ended, until a caller has been told.
	note string
}

// New returns a launcher that has started nothing yet.
func New(config Config) *Launcher { return &Launcher{Config: config, slots: map[key]*slot{}} }

// Acquire returns the spec's running process, and starts one if there is none or
// its jail no longer guards what it should. The note, if any, says that an
// earlier process has ended, and with it whatever it had started.
func (l *Launcher) Acquire(ctx context.Context, spec Spec) (instance *Instance, note string, err error) {
	s := l.slot(spec)
	// A job in another plugin's jail must not go on without its guards until that plugin's next call.
	for _, other := range l.all() {
		if other != s && other.spawns && other.TryLock() {
			other.inspect()
			other.Unlock()
		}
	}
	s.Lock()
	defer s.Unlock()
	if s.inspect() {
		return s.instance, "", nil
	}
	if s.instance != nil {
		l.retire(s.instance)
	}
	note, s.note = s.note, ""
	if s.instance, err = l.launch(ctx, spec); err != nil {
		return nil, note, fmt.Errorf("starting the %s plugin: %w", spec.Plugin.Name, err)
	}
	return s.instance, note, nil
}

// inspect reports whether the slot's process can take a call, and ends one whose jail is outdated.
func (s *slot) inspect() bool {
	i := s.instance
	switch {
	case i == nil, i.ended.Load():
		return false
	case !i.running():
		s.note = fmt.Sprintf("the %s plugin had ended, and was restarted", i.name)
	default:
		path := i.cell.Watch.Outdated()
		if path == "" {
			return true
		}
		s.note = fmt.Sprintf("the %s plugin was restarted to guard %s, which had been created or replaced", i.name, path)
	}
	i.Kill()
	return false
}

func (l *Launcher) slot(spec Spec) *slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := key{spec.Plugin.Name, spec.Capabilities.String(), spec.Endpoint}
	if l.slots[k] == nil {
		l.slots[k] = &slot{spawns: spec.Capabilities.Has(sdk.Subprocess)}
	}
	return l.slots[k]
}

func (l *Launcher) all() []*slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.slots))
}

// CheckGuards reports the protected paths that have changed unguarded since it was last called, and returns the warnings.
func (l *Launcher) CheckGuards() []string {
	var changed []string
	for _, s := range l.all() {
		s.Lock()
		if s.instance != nil {
			changed = append(changed, s.instance.cell.Watch.Changed()...)
		}
		s.Unlock()
	}
	return l.report(changed)
}

// Close ends every process. No call may be running.
func (l *Launcher) Close() {
	l.CheckGuards() // once for all jails, and not once for each
	var closing sync.WaitGroup
	for _, s := range l.all() {
		if s.instance != nil {
			closing.Go(func() { l.retire(s.instance) })
		}
	}
	closing.Wait()
}
