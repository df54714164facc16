package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

const (
	runTimeout  = 2 * time.Minute
	bashRepeats = 20
	// shownBytes is how much of a failed agent's output goes into the error.
	shownBytes = 2000
)

// A sample holds the figures of one run.
type sample struct {
	start, step, bash time.Duration
	firstBytes        int
	memory            memory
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

func measure(ctx context.Context, subject agent, place scratch, steps int) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return sample{}, err
	}
	var pid atomic.Int64
	var used memory // guarded by the script's lock until outcome returns
	model := &script{tool: subject.tool, steps: steps, atLastStep: func() { used = treeMemory(int(pid.Load())) }}
	server := &http.Server{Handler: model}
	defer server.Close()
	go server.Serve(listener) //nolint:errcheck // A server that fails shows as missing requests.

	cmd, err := subject.prepare(ctx, place, "http://"+listener.Addr().String()+"/v1")
	if err != nil {
		return sample{}, err
	}
	var printed bytes.Buffer
	cmd.Stdout, cmd.Stderr = &printed, &printed
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return sample{}, err
	}
	pid.Store(int64(cmd.Process.Pid))
	exit := cmd.Wait()
	seen, err := model.outcome()
	if err := errors.Join(ctx.Err(), err, exit); err != nil {
		return sample{}, fmt.Errorf("%w\n%s", err, printed.Bytes()[max(0, printed.Len()-shownBytes):])
	}

	spans := make([]time.Duration, steps)
	for i := range spans {
		spans[i] = seen.arrivals[i+1].Sub(seen.arrivals[i])
	}
	return sample{start: seen.arrivals[0].Sub(began), step: median(spans), firstBytes: seen.firstBytes, memory: used}, nil
}

// bareBash times the least that a step could cost on this machine.
func bareBash(ctx context.Context, place scratch) (time.Duration, error) {
	spans := make([]time.Duration, bashRepeats)
	for i := range spans {
		cmd := place.command(ctx, "bash", "-c", "echo x")
		began := time.Now()
		if _, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("running a bare bash: %w", err)
		}
		spans[i] = time.Since(began)
	}
	return median(spans), nil
}

func median[T time.Duration | float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
