package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxIncludes ends a cycle of configuration files.
const maxIncludes = 32

// config is the part of git's configuration that bears on ignoring.
type config struct {
	excludesFile string
	ignoreCase   bool
}

func loadConfig(root, gitDir string, read ReadFunc) config {
	userDir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), against(root, "~/.config")), "git")
	user := []string{filepath.Join(userDir, "config"), against(root, "~/.gitconfig")}
	if path := os.Getenv("GIT_CONFIG_GLOBAL"); path != "" {
		user = []string{path}
	}
	system := cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")

	c := config{excludesFile: filepath.Join(userDir, "ignore")}
	includes := 0
	var load func(path string)
	load = func(path string) {
		for _, s := range parseConfig(read(path)) {
			switch s.key {
			case "core.excludesfile":
				c.excludesFile = against(root, s.value)
			case "core.ignorecase":
				c.ignoreCase = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.value))
			case "include.path":
				if includes++; includes <= maxIncludes {
					load(against(filepath.Dir(path), s.value))
				}
			}
		}
	}
	for _, path := range slices.Concat([]string{system}, user, []string{filepath.Join(gitDir, "config")}) {
		load(path)
	}
	return c
}

// against makes absolute a path from one of git's files.
func against(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// setting has a key such as "core.excludesfile", in lower case.
type setting struct{ key, value string }

func parseConfig(content string) []setting {
	content = strings.NewReplacer("\uFEFF", "", "\r\n", "\n").Replace(content)
	var settings []setting
	section := ""
	for content != "" {
		var line string
		line, content = cutLogicalLine(content)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, assigned := strings.Cut(line, "=")
		if !assigned {
			value = "true"
		}
		if key = strings.TrimSpace(key); key != "" {
			settings = append(settings, setting{strings.ToLower(section + "." + key), unquote(strings.TrimSpace(value))})
		}
	}
	return settings
}

// cutLogicalLine returns the first line without its comment, joined with those that continue it.
func cutLogicalLine(content string) (line, rest string) {
	var b strings.Builder
	quoted := false
	for i := 0; i < len(content); i++ {
		switch c := content[i]; {
		case c == '\n', !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(content[i:], "\n")
			return strings.TrimSpace(b.String()), rest
		case c == '\\' && i+1 < len(content):
			if i++; content[i] != '\n' {
				b.WriteString(content[i-1 : i+1])
			}
		default:
			quoted = quoted != (c == '"')
			b.WriteByte(c)
		}
	}
	return strings.TrimSpace(b.String()), ""
}

func unquote(value string) string {
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\t`, "\t", `\n`, "\n", `"`, "").Replace(value)
}
