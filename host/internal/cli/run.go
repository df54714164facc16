package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/causyne/causyne/host/internal/config"
	"github.com/causyne/causyne/host/internal/engine"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/headless"
)

type runFlags struct {
	jailFlags
	session  engine.SessionOptions
	model    string
	maxSteps int
	json     bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run [flags] TASK",
		Short: "Do one task, with no prompts",
		Long: `Do one task, with no prompts. Piped input is added to the task.
The answer goes to stdout, and progress to stderr.

Exit status: 0 finished, 1 failed, 2 bad flags or settings, 3 stopped by a limit, 130 interrupted.`,
		Example: `  causyne run "make the tests pass, then commit"
  causyne run --allow-net registry.npmjs.org "add vitest and a first test"
  causyne run --continue "now update the README"`,
		RunE: func(command *cobra.Command, words []string) error {
			switch {
			case command.Flags().Changed("max-steps") && f.maxSteps < 1:
				return errors.New("--max-steps must be at least 1")
			case command.Flags().Changed("resume") && f.session.Resume == "":
				return errors.New("--resume needs a session's id")
			}
			a.present(f.json, func(ctx context.Context, emit event.Sink) (event.Done, error) {
				return a.run(ctx, f, strings.Join(words, " "), emit)
			})
			return nil
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.StringVar(&f.model, "model", "", "use the model `ENDPOINT/MODEL`")
	flags.BoolVar(&f.session.Continue, "continue", false, "go on with this workspace's latest session")
	flags.StringVar(&f.session.Resume, "resume", "", "go on with the session `ID`")
	flags.StringArrayVar(&f.session.Allow, "allow", nil, "answer yes to the approvals of `TOOL`; widens no jail (repeats)")
	flags.IntVar(&f.maxSteps, "max-steps", 0, "stop after `N` tool calls (default 300)")
	flags.BoolVar(&f.json, "json", false, "print events on stdout, one JSON object a line")
	command.MarkFlagsMutuallyExclusive("continue", "resume")
	return command
}

// present runs work with a headless front end, and makes sure that its last event is a Done.
func (a *app) present(json bool, work func(context.Context, event.Sink) (event.Done, error)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A second signal ends the host at once, which loses nothing and leaves nothing behind.
	context.AfterFunc(ctx, stop)
	stdout := watchOutput(os.Stdout, stop)
	emit := headless.Plain(stdout, os.Stderr, term.IsTerminal(int(os.Stdout.Fd())))
	if json {
		emit = headless.JSON(stdout)
	}

	done, err := work(ctx, emit)
	a.status = map[event.Status]int{
		event.Finished: exitFinished, event.Failed: exitFailed, event.Limited: exitLimit, event.Interrupted: exitInterrupted,
	}[done.Status]
	switch {
	case err == nil:
	case done.Status != "": // the turn was taken, and only cleaning up failed
		emit(event.Notice{Text: err.Error()})
	case ctx.Err() != nil:
		done, a.status = event.Done{Status: event.Interrupted, Text: "Interrupted."}, exitInterrupted
	default:
		done, a.status = event.Done{Status: event.Failed, Text: err.Error()}, statusOf(err)
		if json {
			complain(err)
		}
	}
	emit(done)
	if stdout.err != nil {
		a.fail(fmt.Errorf("%w; the session is saved, and --continue goes on with it", stdout.err))
	}
}

func (a *app) run(ctx context.Context, f runFlags, task string, emit event.Sink) (event.Done, error) {
	places, settings, err := f.load(a.dir)
	if err != nil {
		return event.Done{}, err
	}
	if f.model != "" {
		settings.Model = f.model
	}
	if f.maxSteps > 0 {
		settings.MaxSteps = f.maxSteps
	}
	if _, err := settings.Choice(); errors.Is(err, config.ErrNoModel) {
		return event.Done{}, engine.Usage(fmt.Errorf("%w.\n%s", err, setupHelp(places)))
	}
	if task, err = withPipedInput(ctx, task, os.Stdin); err != nil {
		return event.Done{}, engine.Usage(err)
	}
	site, err := engine.Open(places, settings, a.manifests)
	if err != nil {
		return event.Done{}, err
	}
	return takeTurn(ctx, site, f.session, task, emit)
}

// takeTurn runs one turn of a session, and closes the site.
func takeTurn(ctx context.Context, site *engine.Site, options engine.SessionOptions, task string, emit event.Sink) (event.Done, error) {
	session, err := site.OpenSession(options, emit)
	if err != nil {
		return event.Done{}, errors.Join(err, site.Close())
	}
	done := session.Run(ctx, task)
	return done, errors.Join(session.Close(), site.Close())
}

func setupHelp(places config.Places) string {
	return fmt.Sprintf(`Name any OpenAI-compatible server in %s:

  { "model": "main/MODEL",
    "providers": { "main": { "provider": "openai", "url": "https://api.openai.com/v1", "apiKeyEnv": "OPENAI_API_KEY" } } }

For Ollama, the url is http://127.0.0.1:11434/v1, and no key is needed.
To see Causyne work without a model, run: causyne demo`, filepath.Join(places.Home, config.FileName))
}
