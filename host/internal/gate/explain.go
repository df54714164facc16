package gate

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/causyne/causyne/host/internal/access"
	"github.com/causyne/causyne/host/internal/conversation"
	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/event"
	"github.com/causyne/causyne/host/internal/jail"
	"github.com/causyne/causyne/host/internal/launcher"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

const (
	maxHints = 4
	// maxSuspects bounds the paths that are looked up for one result.
	maxSuspects = 40
)

// explain names what the jail denied during a call, and the one grant that would allow it.
// To a program, a denial looks like any other missing or read-only file.
func (g *Gate) explain(instance *launcher.Instance, c checked, result conversation.Result, denial *pluginv1.Denial) []string {
	var hints []string
	for _, refused := range instance.Denials() {
		hints = append(hints, refused.Error()+".")
	}
	if denial != nil {
		path := filepath.Clean(string(denial.GetPath()))
		hints = append(hints, hintForPath(path, instance.Access(path), denial.GetWrite()))
	}
	if len(c.commands) > 0 {
		hints = append(hints, g.explainCommand(instance, strings.Join(c.commands, "\n"), result)...)
	}
	hints = slices.DeleteFunc(hints, func(hint string) bool { return hint == "" })
	return append(hints[:min(len(hints), maxHints)], g.ReportTampering()...)
}

// ReportTampering tells the user and the audit log of the changes that the jail could not prevent, and returns its warnings.
func (g *Gate) ReportTampering() []string {
	var warnings []string
	for _, path := range g.Launcher.Tampered() {
		warning := TamperWarning(path, g.Launcher.Jail.Backend)
		g.Emit(event.Notice{Text: warning})
		g.record(g.Audit.Tampered(path))
		warnings = append(warnings, warning)
	}
	return warnings
}

// TamperWarning words a change to a protected path.
func TamperWarning(path string, backend jail.Backend) string {
	return fmt.Sprintf("Warning: %s has changed. Tools must not change it, but the %s jail cannot stop them. Check it before you run git or causyne here again.", path, backend)
}

func hintForPath(path string, has sdk.Access, write bool) string {
	switch {
	case has == sdk.Hidden:
		return fmt.Sprintf("Causyne's jail hides %s (credentials, denyRead or Causyne's home). No grant opens it.", path)
	case has == sdk.Protected && write:
		return fmt.Sprintf("Causyne's jail keeps %s read-only, since it can make git or Causyne act later. No grant opens it; the user can make the change.", path)
	case write && has != sdk.Writable:
		return fmt.Sprintf("Causyne's jail denied writing %s; --allow-write %s would allow it.", path, quote(nearestExisting(path)))
	case has == sdk.NoAccess:
		return fmt.Sprintf("Causyne's jail denied reading %s; --allow-read %s would allow it.", path, quote(nearestExisting(path)))
	}
	return ""
}

func nearestExisting(path string) string {
	if _, exists := access.Resolve(path); exists || filepath.Dir(path) == path {
		return path
	}
	return nearestExisting(filepath.Dir(path))
}

func quote(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return word
}

// The C library's words for the errors that a jail gives, and their like.
var (
	deniedPhrases  = []string{"read-only file system", "permission denied", "operation not permitted", "resource busy", "erofs", "eacces"}
	missingPhrases = []string{"no such file", "nonexistent", "enoent"}
	offlinePhrases = []string{"refused", "failed to connect", "couldn't connect", "could not connect", "permission denied", "unreachable"}
)

var (
	pathPattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']+'|"[^"]+"|‘[^’]+’|[^\s:'"‘(),]+`) })
	localPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:localhost|127\.0\.0\.1|\[?::1\]?)(?::|/| port )(\d{2,5})\b`)
	})
)

func (g *Gate) explainCommand(instance *launcher.Instance, command string, result conversation.Result) []string {
	var hints []string
	suspects := 0
	for line := range strings.Lines(result.Text) {
		denied, missing := mentions(line, deniedPhrases), mentions(line, missingPhrases)
		if !denied && !missing {
			continue
		}
		for _, word := range pathsIn(line) {
			if suspects++; suspects > maxSuspects {
				break
			}
			if hint := g.hintForWord(instance, command, word, denied); hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	if mentions(result.Text, offlinePhrases) || result.IsError && strings.Contains(command, "curl") {
		hints = append(hints, g.hintForLoopback(command+"\n"+result.Text))
	}
	return hints
}

func mentions(text string, phrases []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// pathsIn picks the words of an error message that may be paths. In "cat: /a b: No such file" a whole field is one.
func pathsIn(line string) []string {
	var words []string
	for field := range strings.SplitSeq(strings.TrimSpace(line), ": ") {
		if strings.HasPrefix(field, "/") || strings.HasPrefix(field, ".") {
			words = append(words, field)
			continue
		}
		for _, word := range pathPattern().FindAllString(field, -1) {
			if word = strings.Trim(word, `'"‘’`); strings.ContainsAny(word, "/.") {
				words = append(words, word)
			}
		}
	}
	// The first field names the program that complains.
	if len(words) > 1 && strings.HasPrefix(line, words[0]+": ") {
		return words[1:]
	}
	return words
}

// hintForWord blames the jail only where the host's own view of a path differs from the jail's.
func (g *Gate) hintForWord(instance *launcher.Instance, command, word string, denied bool) string {
	if !filepath.IsAbs(word) {
		word = filepath.Join(g.Launcher.Planner.Workspace, word)
	}
	path, exists := access.Resolve(word)
	_, folderExists := access.Resolve(filepath.Dir(path))
	has := instance.Access(path)
	switch {
	case sdk.Within("/proc", path), sdk.Within("/dev", path):
		return ""
	case has == sdk.Hidden:
		return hintForPath(path, has, false)
	case folderExists && redirectsTo(command, filepath.Base(word)), denied && (!exists || has.CanRead()):
		return hintForPath(path, has, true)
	case exists:
		return hintForPath(path, has, false)
	}
	return ""
}

// redirectsTo reports whether the command writes, with >, to a file of that name.
func redirectsTo(command, name string) bool {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(script) {
		if r, ok := node.(*syntax.Redirect); ok && strings.Contains(r.Op.String(), ">") {
			if target := command[r.Word.Pos().Offset():r.Word.End().Offset()]; strings.HasSuffix(strings.TrimRight(target, `"'`), name) {
				return true
			}
		}
	}
	return false
}

// hintForLoopback is for a connection that the proxy never saw, since the jail has a loopback of its own.
func (g *Gate) hintForLoopback(text string) string {
	match := localPattern().FindStringSubmatch(text)
	switch {
	case g.Launcher.Jail.Backend == jail.Landlock && (match != nil || mentions(text, []string{"socket", "connect", "dial ", "resolve"})):
		return "Causyne's landlock jail gives commands no network, not even a loopback. No grant changes that; see `causyne doctor`."
	case match == nil || !g.Launcher.Jail.Mounts() || !egress.UngrantedServer(g.Launcher.Grants, match[1]):
		return ""
	}
	return fmt.Sprintf("Causyne's jail has a loopback of its own, and denied the server on the user's port %s; --allow-net localhost:%[1]s would allow it.", match[1])
}
