// Bench measures what an agent costs with the model taken out. Start it with scripts/bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

const (
	maxRuns = 100
	// maxSteps is Causyne's default ceiling for a turn, and the benchmark changes no default.
	maxSteps = 300
)

type options struct {
	binary, dir string
	runs, steps int
	processes   bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "", "the causyne binary to measure")
	// Unlike /tmp, /var/tmp is rarely held in memory.
	flag.StringVar(&o.dir, "dir", "/var/tmp", "a folder on a real disk, for scratch files")
	flag.IntVar(&o.runs, "runs", 7, "measured runs, after one to warm up")
	flag.IntVar(&o.steps, "steps", 50, "echo steps in a run")
	flag.BoolVar(&o.processes, "processes", false, "list the PSS of each process in the last run")
	flag.Parse()
	if err := o.check(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := benchmark(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) check(extra []string) error {
	switch {
	case len(extra) > 0:
		return fmt.Errorf("unexpected argument %q: a binary goes before the flags of scripts/bench", extra[0])
	case o.binary == "":
		return errors.New("no binary to measure: run scripts/bench, which builds one")
	case o.runs < 1 || o.runs > maxRuns:
		return fmt.Errorf("-runs must be from 1 to %d", maxRuns)
	case o.steps < 1 || o.steps > maxSteps:
		return fmt.Errorf("-steps must be from 1 to %d", maxSteps)
	}
	return nil
}

func benchmark(ctx context.Context, o options) (err error) {
	subject, err := causyne(o.binary)
	if err != nil {
		return err
	}
	place, err := newScratch(ctx, o.dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, place.remove()) }()

	if _, err := measure(ctx, subject, place, o.steps); err != nil {
		return fmt.Errorf("warm-up run: %w", err)
	}
	r := report{options: o, name: subject.name}
	for i := range o.runs {
		s, err := measure(ctx, subject, place, o.steps)
		if err != nil {
			return fmt.Errorf("run %d: %w", i+1, err)
		}
		// Timed beside each run, so that both meet the same load.
		if s.bash, err = bareBash(ctx, place); err != nil {
			return err
		}
		r.samples = append(r.samples, s)
	}
	if r.jail, err = subject.jail(ctx, place); err != nil {
		return err
	}
	return r.write(os.Stdout)
}
