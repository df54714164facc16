package access

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/causyne/causyne/host/internal/textfile"
)

// maxGitConfigs bounds a chain of includes.
const maxGitConfigs = 32

// gitConfig is what git's settings say. Git itself is not asked, since a
// repository's settings can make it run code, and the host has no jail.
type gitConfig struct {
	// files are the one read and all that it includes, under any condition.
	files []string
	// values are by "section.key", in lower case and without the subsection.
	values map[string][]string
}

func readGitConfig(file, home string) gitConfig {
	config := gitConfig{values: map[string][]string{}}
	config.read(file, home)
	return config
}

func (c *gitConfig) read(file, home string) {
	if len(c.files) == maxGitConfigs || slices.Contains(c.files, file) {
		return
	}
	c.files = append(c.files, file)
	text, _ := textfile.Read(file) // git skips a missing file too
	section := ""
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section = strings.ToLower(header[:strings.IndexAny(header+"]", "] \t\".")])
			line = header[headerEnd(header):]
		}
		name, raw, ok := strings.Cut(line, "=")
		if !ok {
			name, raw = line, "true"
		}
		key, value := section+"."+strings.ToLower(strings.TrimSpace(name)), gitValue(raw)
		if value == "" {
			continue
		}
		c.values[key] = append(c.values[key], value)
		if key == "include.path" || key == "includeif.path" {
			c.read(against(filepath.Dir(file), expandHome(value, home)), home)
		}
	}
}

// headerEnd is the index after a section's closing bracket, which a quoted name may also hold.
func headerEnd(header string) int {
	quoted := false
	for i := 0; i < len(header); i++ {
		switch c := header[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ']' && !quoted:
			return i + 1
		}
	}
	return len(header)
}

// gitValue removes quotes, escapes and a comment.
func gitValue(raw string) string {
	var value strings.Builder
	quoted := false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '"':
			quoted = !quoted
		case (c == '#' || c == ';') && !quoted:
			i = len(raw)
		case c == '\\' && i+1 < len(raw):
			i++
			value.WriteByte(raw[i])
		default:
			value.WriteByte(c)
		}
	}
	return strings.TrimSpace(value.String())
}

func expandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && home != "" {
		return filepath.Join(home, rest)
	}
	return path
}
