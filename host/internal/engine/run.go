package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/causyne/causyne/host/internal/agent"
	"github.com/causyne/causyne/host/internal/approval"
	"github.com/causyne/causyne/host/internal/audit"
	"github.com/causyne/causyne/host/internal/budget"
	"github.com/causyne/causyne/host/internal/catalog"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/gate"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/host/internal/model"
	"github.com/causyne/causyne/host/internal/prompt"
	"github.com/causyne/causyne/host/internal/session"
)

// SessionOptions choose a session, and what it may do without asking.
type SessionOptions struct {
	// Resume is a session's id. Continue picks the latest. With neither, the session is new.
	Resume   string
	Continue bool
	// Allow names the tools whose approvals are answered with yes.
	Allow []string
}

// Session is an agent with all that it needs.
type Session struct {
	agent   *agent.Agent
	gate    *gate.Gate
	journal *session.Session
}

// OpenSession emits the session's first event, and then any warnings.
func (s *Site) OpenSession(ctx context.Context, options SessionOptions, emit event.Sink) (*Session, error) {
	choice, err := s.Model(ctx)
	if err != nil {
		return nil, err
	}
	credential, keySource, err := s.Credential(choice.Endpoint)
	if err != nil {
		return nil, err
	}
	tools, toolWarnings := catalog.New(s.Plugins, s.Settings)
	for _, name := range options.Allow {
		if !tools.Knows(name) {
			_, err := tools.Find(name)
			return nil, Usage(fmt.Errorf("--allow: %w", err))
		}
	}
	journal, err := s.openJournal(options)
	if err != nil {
		return nil, err
	}
	g, err := s.newGate(journal, tools, approval.Policy{Mode: s.Settings.Mode, Allowed: options.Allow}, emit)
	if err != nil {
		return nil, errors.Join(err, journal.Close())
	}
	system, promptWarnings := prompt.Build(prompt.Facts{
		Home: s.Home, Project: s.Planner.Project(), Workspace: s.Workspace, Mode: s.Settings.Mode, Hidden: s.Planner.Hidden,
	})

	emit(event.Session{
		ID: journal.ID, Workspace: s.Workspace, Model: choice.String(), ContextWindow: choice.Facts.ContextWindow, Mode: s.Settings.Mode.String(),
		Jail: string(s.Jail.Backend), Resumed: len(journal.Messages()) > 0, Scripted: choice.Info.Scripted,
	})
	for _, warning := range slices.Concat(s.Warnings, toolWarnings, promptWarnings, modelNotes(choice, keySource)) {
		emit(event.Notice{Text: warning})
	}
	route := model.Route{Line: model.NewLine(choice.Endpoint, credential, keySource, g.Launcher), Model: choice.Model, Facts: choice.Facts}
	return &Session{gate: g, journal: journal, agent: &agent.Agent{
		Model:   s.client(route, journal.ID, emit),
		Catalog: tools, Gate: g, Journal: journal, Emit: emit, System: system, MaxSteps: s.Settings.MaxSteps,
	}}, nil
}

func (s *Site) client(route model.Route, session string, emit event.Sink) *model.Client {
	return &model.Client{
		Route: route, Effort: s.Settings.Effort, CacheKey: session, Emit: emit,
		Retries: model.Retries{Attempts: s.Settings.MaxAttempts, Base: s.Settings.RetryBase, Max: s.Settings.RetryMax},
		Slots:   &model.Slots{Max: s.Settings.MaxActive},
		Meter: &budget.Meter{
			Ledger: budget.Ledger{Home: s.Home}, Limits: s.Settings.Budget, Session: session,
			Warn: func(text string) { emit(event.Notice{Text: text}) },
		},
	}
}

func modelNotes(choice Choice, keySource string) []string {
	var notes []string
	if choice.Why != "" {
		notes = append(notes, choice.Why+`. Choose another with --model, or "model" in the settings.`)
	}
	if keySource == "" && choice.APIKeyEnv != "" {
		notes = append(notes, fmt.Sprintf("$%s is not set, so requests to %s go without a key.", choice.APIKeyEnv, choice.Name))
	}
	return notes
}

func (s *Site) openJournal(options SessionOptions) (journal *session.Session, err error) {
	switch store := s.store(); {
	case options.Resume != "":
		journal, err = store.Resume(options.Resume)
	case options.Continue:
		journal, err = store.Continue()
	default:
		journal, err = store.Create()
	}
	if errors.Is(err, session.ErrNotFound) {
		return nil, Usage(err)
	}
	return journal, err
}

func (s *Site) newGate(journal *session.Session, tools *catalog.Catalog, policy approval.Policy, emit event.Sink) (*gate.Gate, error) {
	log, err := audit.Open(s.Home, journal.ID, s.Workspace)
	if err != nil {
		return nil, err
	}
	jails, err := s.jails(policy, log, emit)
	jails.SessionDir, jails.Spill = journal.Dir, filepath.Join(journal.Dir, "spill")
	if err = errors.Join(err, os.MkdirAll(jails.Spill, 0o700)); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return &gate.Gate{
		Catalog: tools, Policy: policy, Launcher: launcher.New(jails), Audit: log, Spills: &gate.Spills{Dir: jails.Spill}, Emit: emit,
		Timeout: s.Settings.ToolTimeout, TimeoutLimit: s.Settings.ToolTimeoutLimit,
	}, nil
}

// Run takes one turn.
func (s *Session) Run(ctx context.Context, task string) event.Done { return s.agent.Run(ctx, task) }

// Close ends the plugins and all that they started.
func (s *Session) Close() error {
	s.gate.Launcher.Close()
	return errors.Join(s.gate.Audit.Close(), s.journal.Close())
}
