// Package manifest reads and checks plugin.json, without running anything.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/causyne/causyne/sdk"
)

// FileName is the manifest's name in a plugin's folder.
const FileName = "plugin.json"

const (
	maxSize    = 1 << 20
	maxName    = 64
	maxGraceMs = 60_000
	// maxTimeoutMs is a day. Far larger numbers would overflow a duration.
	maxTimeoutMs = 86_400_000
)

// LoadAll reads the plugin in each folder of root.
func LoadAll(root fs.FS) ([]*Plugin, error) {
	files, err := fs.Glob(root, "*/"+FileName)
	if err != nil {
		return nil, err
	}
	var plugins []*Plugin
	for _, file := range files {
		plugin, err := load(root, path.Dir(file))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		plugins = append(plugins, plugin)
	}
	return plugins, nil
}

func load(root fs.FS, dir string) (*Plugin, error) {
	data, err := fs.ReadFile(root, path.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	m, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if m.Name != dir {
		return nil, fmt.Errorf("name: %q must be the folder's name, %q", m.Name, dir)
	}
	var files []string
	err = fs.WalkDir(root, dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(file, dir+"/"))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	digest, err := dirhash.Hash1(files, func(file string) (io.ReadCloser, error) { return root.Open(path.Join(dir, file)) })
	return &Plugin{Manifest: m, Digest: digest}, err
}

// Parse reads a manifest. Its error names each field at fault.
func Parse(data []byte) (sdk.Manifest, error) {
	var m sdk.Manifest
	if len(data) > maxSize {
		return m, fmt.Errorf("a manifest may have %d bytes, and this has %d", maxSize, len(data))
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if err := json.Unmarshal(data, &m); err != nil {
		return m, locate(err, data)
	}
	c := checker{taken: map[[2]string]bool{}}
	c.require(m.SchemaVersion == sdk.SchemaVersion, "schemaVersion", "must be %d", sdk.SchemaVersion)
	c.name("name", m.Name, "abcdefghijklmnopqrstuvwxyz0123456789-")
	c.require(m.Version != "", "version", `must be set, as in "1.0.0"`)
	c.capabilities("capabilities", m.Capabilities)
	for i, tool := range m.Tools {
		c.tool(fmt.Sprintf("tools[%d]", i), tool)
		c.member("tools", i, tool.Name)
	}
	for i, provider := range m.Providers {
		c.member("providers", i, provider.Name)
		if provider.Auth != (sdk.Auth{}) {
			c.name(fmt.Sprintf("providers[%d].auth.header", i), provider.Auth.Header, identifier)
		}
	}
	for i, hook := range m.Hooks {
		events := []sdk.HookEventName{sdk.PreToolUse, sdk.PostToolUse, sdk.TurnStart, sdk.TurnStop, sdk.TurnEnd}
		c.require(slices.Contains(events, hook.Event), fmt.Sprintf("hooks[%d].event", i), "must be one of %q", events)
	}
	for i, command := range m.Commands {
		c.member("commands", i, command.Name)
	}
	return m, errors.Join(c.faults...)
}

// locate puts a decoder's error in the manifest's terms, and not in Go's.
func locate(err error, data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n")), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: cannot be a JSON %s", cmp.Or(mismatch.Field, "manifest"), mismatch.Value)
	}
	return err
}

const identifier = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

type checker struct {
	faults []error
	// taken holds each list's name with those of its members.
	taken map[[2]string]bool
}

func (c *checker) require(ok bool, field, format string, args ...any) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf("%s: %s", field, fmt.Sprintf(format, args...)))
	}
}

func (c *checker) name(field, name, alphabet string) {
	c.require(name != "" && len(name) <= maxName && name[0] != '-' && strings.Trim(name, alphabet) == "",
		field, "%q must have 1 to %d of the characters %s, and not start with a dash", name, maxName, alphabet)
}

// member checks the name of a list's member, which no other may have.
func (c *checker) member(list string, index int, name string) {
	field := fmt.Sprintf("%s[%d].name", list, index)
	c.name(field, name, identifier)
	c.require(!c.taken[[2]string{list, name}], field, "%q is used twice", name)
	c.taken[[2]string{list, name}] = true
}

func (c *checker) capabilities(field string, capabilities []sdk.Capability) {
	for _, capability := range capabilities {
		err := CheckCapability(capability)
		c.require(err == nil, field, "%v", err)
	}
}

func (c *checker) tool(field string, tool sdk.ToolInfo) {
	c.capabilities(field+".capabilities", tool.Capabilities)
	c.require(tool.TimeoutMs >= 0 && tool.TimeoutMs <= maxTimeoutMs, field+".timeoutMs", "must be from 0 to %d", maxTimeoutMs)
	c.require(tool.GraceMs >= 0 && tool.GraceMs <= maxGraceMs, field+".graceMs", "must be from 0 to %d", maxGraceMs)
	var schema struct {
		Type       string
		Properties map[string]json.RawMessage
	}
	c.require(json.Unmarshal(tool.Parameters, &schema) == nil && schema.Type == "object",
		field+".parameters", `must be a JSON Schema with "type": "object"`)
	roles := []sdk.ArgumentRole{sdk.CommandArgument, sdk.PathArgument, sdk.SubjectArgument, sdk.TimeoutArgument, sdk.DestructiveArgument}
	for _, argument := range slices.Sorted(maps.Keys(tool.Roles)) {
		role := tool.Roles[argument]
		c.require(schema.Properties[argument] != nil, field+".roles", "%q is not among the parameters", argument)
		c.require(slices.Contains(roles, role), field+".roles", "%q must be one of %q", role, roles)
	}
}
