package plans

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/task"
)

const (
	// npmName is the host's copy of the npm package's plans/index.json.
	npmName    = "npm.json"
	maxFile    = 1 << 20
	maxSamples = 100
)

// npmTools are our names for the npm package's tools.
var npmTools = [][2]string{
	{"sysRun", "shell"},
	{"sysRunBg", "shell"},
	{"terminal_persistent_shell", "shell"},
	{"gitOp", "shell"},
	{"MultiEdit", "fs_edit"},
	{"code_search_ripgrep", "fs_search"},
	{"codebase_search", "fs_search"},
	{"TodoWrite", "todo_write"},
	{"fs_read_skill", "skill"},
	{"memory_write", "memory"},
	{"agent_subagent_orchestrate", "delegate"},
}

// sample is an entry of an import file, or of the npm package's index, which has keywords in place of a prompt.
type sample struct {
	Prompt     string
	Keywords   []string
	Archetype  string
	Steps      []step
	Uses, Wins int
}

// step is a tool's name, or an object that has one. Its texts are not read, since none is stored.
type step struct {
	Tool string
	OK   *bool
}

func (s *step) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &s.Tool)
	}
	type object step
	return json.Unmarshal(data, (*object)(s))
}

func readSamples(path string) ([]json.RawMessage, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a named pipe must not block
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	var entries []json.RawMessage
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // these decoders replace, and do not fail
	if data, err = hujson.Standardize(data); err == nil {
		err = json.Unmarshal(data, &entries)
	}
	if err != nil {
		return nil, fmt.Errorf(`it must be a JSON array of {"prompt", "steps"}: %w`, err)
	}
	return entries, nil
}

// study learns from one entry.
func (c *cache) study(entry json.RawMessage) error {
	var s sample
	if err := json.Unmarshal(entry, &s); err != nil {
		return errors.New(`it must be an object with a "prompt" text and a list of "steps"`)
	}
	var tools []string
	for _, step := range s.Steps {
		step.Tool = strings.TrimSpace(step.Tool)
		if i := slices.IndexFunc(npmTools, func(names [2]string) bool { return names[0] == step.Tool }); i >= 0 {
			step.Tool = npmTools[i][1]
		}
		if step.OK == nil || *step.OK {
			tools = append(tools, strings.ReplaceAll(step.Tool, ".", "_"))
		}
	}
	shape := cmp.Or(sdk.Shape(strings.ToLower(strings.TrimSpace(s.Archetype))), task.Shape(s.Prompt))
	keys := c.keys(task.Keywords(s.Prompt + " " + strings.Join(s.Keywords, " ")))
	switch {
	case !slices.Contains(shapes, shape):
		return fmt.Errorf(`it needs an "archetype" among %q, and has %.40q`, shapes, s.Archetype)
	case len(keys) == 0:
		return errors.New(`its "prompt" has no telling words`)
	}
	p := c.learn(shape, keys, template(tools))
	if p == nil {
		return errors.New(`its "steps" must be tools' names, of which one succeeded`)
	}
	p.Uses, p.Wins = max(p.Uses, s.Uses), max(p.Wins, s.Wins)
	return nil
}

// adopt takes over the npm package's plans, if the host has left a copy.
func (c *cache) adopt(path string) error {
	entries, err := readSamples(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the npm package's plans/index.json is left out: %w", err)
	}
	for _, entry := range entries {
		if c.study(entry) != nil {
			c.ignored++
		}
	}
	return nil
}
