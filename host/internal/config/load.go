package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/causyne/causyne/host/internal/textfile"
)

// FileName is the name of a settings file in each of its folders.
const FileName = "config.json"

// ProjectDir is the workspace's folder of settings.
const ProjectDir = ".causyne"

// Places are the folders of the layers.
type Places struct {
	Admin, Home, Workspace string
	// WorkspaceName is the workspace as the user named it, perhaps through links.
	WorkspaceName string
}

// Load reads the administrator's, the user's and the project's settings. A file
// that cannot be read is an error, since going on without it would drop its deny rules.
func Load(places Places) (Settings, error) {
	s := Defaults()
	for _, dir := range []string{places.Admin, places.Home} {
		if dir == "" {
			continue // the current folder is not to be trusted
		}
		path := filepath.Join(dir, FileName)
		text, err := textfile.Read(path)
		if err := s.apply(file{path: path, text: text, trusted: true}, err); err != nil {
			return Settings{}, err
		}
	}
	if filepath.Join(places.Workspace, ProjectDir) == places.Home {
		return s, nil
	}
	name := filepath.Join(ProjectDir, FileName)
	text, err := textfile.ReadIn(places.Workspace, name)
	if err := s.apply(file{path: filepath.Join(places.Workspace, name), text: text}, err); err != nil {
		return Settings{}, err
	}
	return s, nil
}

// file is one layer.
type file struct {
	path, text string
	// trusted is false for a project's file, which can only choose a model and tighten.
	trusted bool
}

// member is a key of an object in a file, and its value.
type member struct {
	file  *file
	name  string
	value hujson.Value
}

func (s *Settings) apply(f file, readErr error) error {
	if textfile.Absent(readErr) {
		return nil
	}
	if readErr != nil {
		return fmt.Errorf("reading the settings in %s: %w", f.path, readErr)
	}
	if strings.Count(f.text, "[")+strings.Count(f.text, "{") > maxBrackets {
		return fmt.Errorf("%s:1: settings: there are more than %d lists and objects", f.path, maxBrackets)
	}
	root, err := hujson.Parse([]byte(f.text + "\n"))
	if err != nil {
		if _, blank := hujson.Parse([]byte(f.text + "\n{}")); blank == nil {
			return nil // nothing but comments
		}
		return fmt.Errorf("%s:%s", f.path, strings.Replace(strings.TrimPrefix(err.Error(), "hujson: line "), ", column ", ":", 1))
	}
	root.Standardize()
	members, err := member{file: &f, name: "settings", value: root}.members()
	if err != nil {
		return err
	}
	for _, m := range members {
		if err := s.set(m); err != nil {
			return err
		}
	}
	return nil
}

func (m member) members() ([]member, error) {
	object, ok := m.value.Value.(*hujson.Object)
	if !ok {
		return nil, m.fault("it must be an object, in { }")
	}
	members := make([]member, len(object.Members))
	for i, pair := range object.Members {
		members[i] = member{m.file, pair.Name.Value.(hujson.Literal).String(), pair.Value}
	}
	return members, nil
}

// json is the value without comments or spaces.
func (m member) json() []byte {
	value := m.value.Clone()
	value.Minimize()
	return bytes.TrimSpace(value.Pack())
}

func (m member) fault(format string, args ...any) error {
	line := 1 + strings.Count(m.file.text[:min(m.value.StartOffset, len(m.file.text))], "\n")
	return fmt.Errorf("%s:%d: %s: %s", m.file.path, line, m.name, fmt.Sprintf(format, args...))
}
