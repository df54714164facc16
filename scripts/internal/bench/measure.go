package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"
)

const (
	runTimeout = 2 * time.Minute
	// shownBytes is how much of a failed agent's output goes into the error.
	shownBytes = 2000
)

// A sample holds the figures of one run. Times are in milliseconds.
type sample struct {
	start      float64
	steps      []float64
	firstBytes int
	// memory is that at the last step.
	memory memory
}

// memory is the PSS of a process tree.
type memory struct {
	processes []process
	// gaps says what could not be counted. With any, the sum is only a lower bound.
	gaps []string
}

type process struct {
	command string
	depth   int
	pssKiB  int
	read    bool
}

func (m memory) mebibytes() float64 {
	kib := 0
	for _, p := range m.processes {
		kib += p.pssKiB
	}
	return float64(kib) / 1024
}

// measure makes one run. If watch is set, it runs meanwhile, until its context ends.
func measure(ctx context.Context, a agent, steps []step, watch func(ctx context.Context, pid int)) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return sample{}, err
	}
	var pid atomic.Int64
	var used memory // guarded by the script's lock until outcome returns
	model := &script{steps: steps, atLastStep: func() { used = treeMemory(int(pid.Load())) }}
	server := &http.Server{Handler: model}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // A server that fails shows as missing requests.

	if err := a.configure("http://" + listener.Addr().String() + "/v1"); err != nil {
		return sample{}, err
	}
	cmd := a.command(ctx, a.argv[1:]...)
	var printed bytes.Buffer
	cmd.Stdout, cmd.Stderr = &printed, &printed
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	pid.Store(int64(cmd.Process.Pid))
	exit := wait(ctx, cmd, watch)
	seen, err := model.outcome()
	if err := errors.Join(ctx.Err(), err, exit); err != nil {
		return sample{}, fmt.Errorf("%s: %w\n%s", a.name, err, printed.Bytes()[max(0, printed.Len()-shownBytes):])
	}

	s := sample{start: milliseconds(seen.arrivals[0].Sub(began)), firstBytes: seen.firstBytes, memory: used}
	for i := range steps {
		s.steps = append(s.steps, milliseconds(seen.arrivals[i+1].Sub(seen.arrivals[i])))
	}
	return s, nil
}

func wait(ctx context.Context, cmd *exec.Cmd, watch func(context.Context, int)) error {
	if watch == nil {
		return cmd.Wait()
	}
	ctx, ended := context.WithCancel(ctx)
	exit := make(chan error, 1)
	go func() {
		defer ended()
		exit <- cmd.Wait()
	}()
	watch(ctx, cmd.Process.Pid)
	return <-exit
}

// timeOf is the median time of a command, and its last output.
func timeOf(ctx context.Context, place scratch, repeats int, argv ...string) (took float64, output string, err error) {
	spans := make([]float64, repeats)
	for i := range spans {
		began := time.Now()
		out, err := place.command(ctx, argv[0], argv[1:]...).CombinedOutput()
		if err != nil {
			return 0, "", fmt.Errorf("running %s: %w\n%s", argv[0], err, out)
		}
		spans[i], output = milliseconds(time.Since(began)), string(out)
	}
	return median(spans), output, nil
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
