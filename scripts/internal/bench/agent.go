package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// An agent is a program to measure. Nothing else in the benchmark knows which one it is.
type agent struct {
	name string
	// tool runs a shell command, given as its "command" argument.
	tool string
	// prepare points the agent at a Chat Completions server, and returns the command for one task.
	prepare func(ctx context.Context, place scratch, url string) (*exec.Cmd, error)
	// jail names what confines the agent's commands.
	jail func(ctx context.Context, place scratch) (string, error)
}

// causyneConfig names a model and nothing else, so that the defaults are what is measured.
const causyneConfig = `{
  "model": "bench/scripted",
  "providers": { "bench": { "provider": "openai", "url": %q, "apiKeyEnv": "BENCH_KEY", "contextWindow": 1000000 } }
}`

func causyne(binary string) (agent, error) {
	// Commands start in the scratch workspace, where a relative path would mean something else.
	binary, err := filepath.Abs(binary)
	if err != nil {
		return agent{}, err
	}
	home := func(place scratch) string { return filepath.Join(place.home(), ".causyne") }
	command := func(ctx context.Context, place scratch, args ...string) *exec.Cmd {
		cmd := place.command(ctx, binary, args...)
		cmd.Env = append(cmd.Env, "CAUSYNE_HOME="+home(place), "BENCH_KEY=dummy-bench-key")
		return cmd
	}
	return agent{
		name: "causyne",
		tool: "shell",
		prepare: func(ctx context.Context, place scratch, url string) (*exec.Cmd, error) {
			if err := os.MkdirAll(home(place), 0o700); err != nil {
				return nil, err
			}
			err := os.WriteFile(filepath.Join(home(place), "config.json"), fmt.Appendf(nil, causyneConfig, url), 0o600)
			return command(ctx, place, "run", "Run the steps."), err
		},
		jail: func(ctx context.Context, place scratch) (string, error) {
			out, err := command(ctx, place, "doctor", "--json").Output()
			if err != nil {
				return "", fmt.Errorf("causyne doctor: %w\n%s", err, out)
			}
			var doctor struct {
				Jail struct {
					Backend string `json:"backend"`
				} `json:"jail"`
			}
			if err := json.Unmarshal(out, &doctor); err != nil {
				return "", fmt.Errorf("reading the output of causyne doctor: %w", err)
			}
			return doctor.Jail.Backend, nil
		},
	}, nil
}
