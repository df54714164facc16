//go:build unix

package shell_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/causyne/causyne/builtin-plugins/shell"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, shell.Plugin()) }

type input struct {
	Command    string `json:"command"`
	Cwd        string `json:"cwd,omitempty"`
	Background bool   `json:"background,omitempty"`
}

// session is the plugin's process.
type session struct {
	*plugintest.Process
	t testing.TB
}

func start(t testing.TB, env ...string) session {
	t.Helper()
	return session{plugintest.Start(t, plugintest.Options{Env: env}), t}
}

func (s session) run(command string) plugintest.Outcome {
	s.t.Helper()
	return s.Call("shell", input{Command: command})
}

// mustRun returns the output of a command that has to succeed.
func (s session) mustRun(command string) string {
	s.t.Helper()
	got := s.run(command)
	if got.IsError {
		s.t.Fatalf("%.200s: %s", command, got.Text)
	}
	return got.Text
}

func (s session) path(name string) string { return filepath.Join(s.Setup.Workspace, name) }

// fifo makes a named pipe in the workspace, for commands and tests to wait on.
func (s session) fifo(name string) {
	s.t.Helper()
	check(s.t, syscall.Mkfifo(s.path(name), 0o600))
}

// watch returns a function that waits until all who write to a new named pipe are gone.
func (s session) watch(name string) (wait func()) {
	s.t.Helper()
	s.fifo(name)
	closed := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(s.path(name))
		closed <- err
	}()
	return func() { check(s.t, <-closed) }
}

// adopt ends a stray process with the test, as the jail would. It returns the pid in the file.
func (s session) adopt(pidFile string) int {
	s.t.Helper()
	text, err := os.ReadFile(s.path(pidFile))
	check(s.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, syscall.Kill(pid, syscall.SIGKILL)) })
	return pid
}

// interrupt cancels a command once it has printed something.
func (s session) interrupt(command string) plugintest.Outcome {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	return s.Do(ctx, plugintest.Call{Tool: "shell", Arguments: input{Command: command}, OnOutput: func([]byte) { cancel() }})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got plugintest.Outcome, text string, isError bool) {
	t.Helper()
	if got.Text != text || got.IsError != isError {
		t.Errorf("got %.300q (error: %t), want %.300q (error: %t)", got.Text, got.IsError, text, isError)
	}
}

func expectError(t *testing.T, got plugintest.Outcome, fragment string) {
	t.Helper()
	if !got.IsError || !strings.Contains(got.Text, fragment) {
		t.Errorf("got %.300q (error: %t), want an error with %q", got.Text, got.IsError, fragment)
	}
}

func TestTheResidentToolIsSmall(t *testing.T) {
	manifest, err := shell.Plugin().Manifest()
	check(t, err)
	tool := manifest.Tools[0]
	encoded, err := json.Marshal(sdk.ToolInfo{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	check(t, err)
	t.Logf("%d bytes: %s", len(encoded), encoded)
	if !tool.Resident || len(encoded) >= 750 || manifest.Tools[1].Resident {
		t.Errorf("want shell alone resident, in under 750 bytes: %+v", manifest.Tools)
	}
}

func TestTheResultIsTheOutputAndHowTheCommandEnded(t *testing.T) {
	s := start(t)
	for _, c := range []struct {
		name, command, want string
		isError             bool
	}{
		{"streams in order", "echo a; echo b >&2; echo c; echo d >/dev/stderr", "a\nb\nc\nd\n", false},
		{"no output", "true", "[no output]", false},
		{"failure", "echo a; exit 3", "a\n[exit status 3]", true},
		{"failure mid-line", "printf a; false", "a\n[exit status 1]", true},
		{"signal", "kill -KILL $$", "[killed by SIGKILL]", true},
		{"signal to its own group", "kill 0", "[killed by SIGTERM]", true},
		{"bytes that are no text", `printf 'a\342'; printf '\0b'`, "a\xe2\x00b", false},
		{"lone lead byte at the end", `printf '\342'`, "\xe2", false},
		{"empty input", "cat; read -r line || echo end", "end\n", false},
		{"closed output", "exec >&- 2>&-; exit 4", "[exit status 4]", true},
		{"leading dash", "-x 2>/dev/null; echo $?", "127\n", false},
		{"SIGPIPE as usual", "yes | head -n 1", "y\n", false},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, s.run(c.command), c.want, c.isError) })
	}
}

func TestOutputArrivesWhileTheCommandRuns(t *testing.T) {
	s := start(t)
	s.fifo("gate")
	got := s.Do(t.Context(), plugintest.Call{
		Tool: "shell", Arguments: input{Command: "echo first; cat gate"},
		OnOutput: func(chunk []byte) {
			if string(chunk) == "first\n" {
				check(t, os.WriteFile(s.path("gate"), []byte("second\n"), 0))
			}
		},
	})
	expect(t, got, "first\nsecond\n", false)
}

func TestAChildThatHoldsThePipeDoesNotHoldTheCall(t *testing.T) {
	s := start(t)
	got := s.run("sleep 300 & echo $! >pid; head -c 300000 /dev/zero; echo end")
	pid := s.adopt("pid")
	expect(t, got, strings.Repeat("\x00", 300000)+"end\n", false)
	if err := syscall.Kill(pid, 0); err != nil {
		t.Errorf("the child did not outlive the call: %v", err)
	}
}

func TestAChattyChildDoesNotHoldTheCall(t *testing.T) {
	s := start(t)
	s.fifo("started")
	got := s.run("(echo y; echo >started; exec yes) & echo $! >pid; read -r _ <started; echo end")
	s.adopt("pid")
	if got.IsError || !strings.Contains(got.Text, "end\n") {
		t.Errorf("the shell's last line is not among %d bytes", len(got.Text))
	}
}

func TestAChildCanStillPrintAfterTheCall(t *testing.T) {
	s := start(t)
	s.fifo("gate")
	s.fifo("status")
	s.mustRun("(read -r _ <gate; head -c 5000000 /dev/zero; echo $? >status) &")
	expect(t, s.run("echo >gate; cat status"), "0\n", false)
}

func TestCancellingLetsTheCommandCleanUp(t *testing.T) {
	s := start(t)
	s.fifo("never")
	got := s.interrupt("trap 'echo cleaned; exit 0' TERM; (echo ready; exec cat never) & wait")
	expect(t, got, "ready\ncleaned\n[exit status 0]", true)
}

func TestCancellingKillsAGroupThatIgnoresSIGTERM(t *testing.T) {
	for name, c := range map[string]struct{ command, want string }{
		"shell": {"trap '' TERM; exec 3>alive; sleep 300 & echo ready; wait", "ready\n[killed by SIGKILL]"},
		"child": {"(trap '' TERM; exec 3>alive; echo ready; exec sleep 300) & wait", "ready\n[killed by SIGTERM]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			waitUntilGone := s.watch("alive")
			expect(t, s.interrupt(c.command), c.want, true)
			waitUntilGone()
		})
	}
}

func TestCommandsHaveNoTerminal(t *testing.T) {
	expect(t, start(t).run("[ -t 0 ] || [ -t 1 ] || (: </dev/tty) 2>/dev/null || echo none"), "none\n", false)
}

func TestGitNeverWaitsForAPerson(t *testing.T) {
	// Were any of the user's programs run, the output would show it.
	const interactive = "echo INTERACTIVE; false"
	s := start(t, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C",
		"GIT_EDITOR="+interactive, "EDITOR="+interactive, "GIT_ASKPASS=echo", "SSH_ASKPASS=echo")
	s.mustRun(`set -e; git init -qb main; git config user.name A; git config user.email a@example.com
		git config sequence.editor '` + interactive + `'
		echo base >f; git add f; git commit -qm base
		git checkout -qb topic; echo topic >f; git commit -qam topic
		git checkout -q main; echo main >f; git commit -qam main; git checkout -q topic`)

	expectError(t, s.run("git rebase -i main"), "CONFLICT")
	s.mustRun("echo both >f && git add f && git rebase --continue")
	expect(t, s.run("git --paginate log --format=%s"), "topic\nmain\nbase\n", false)
	expectError(t, s.run("echo more >f; git commit -a"), "empty commit message")
	expectError(t, s.run("echo url=https://example.invalid | git credential fill"), "terminal prompts disabled")
}

func TestTheEnvironmentIsInheritedLessTheHandshakeAndStartupFiles(t *testing.T) {
	home := t.TempDir()
	rc := filepath.Join(home, ".bashrc")
	check(t, os.WriteFile(rc, []byte("echo STARTUP\n"), 0o600))
	s := start(t, "HOME="+home, "BASH_ENV="+rc, "SSH_CLIENT=x", "SHLVL=0", "COLOUR=blue", "PAGER=less")
	expect(t, s.run(`echo "$COLOUR $PAGER $PLUGIN_UNIX_SOCKET_DIR"`), "blue cat \n", false)
}

func TestShStandsInForAMissingBash(t *testing.T) {
	s := start(t, "PATH="+t.TempDir())
	expect(t, s.run("echo $0"), "sh\n", false)
	expect(t, s.run("echo $0 $# #"+strings.Repeat("x", 200<<10)), "sh 0\n", false)
}

func TestACommandMayBeLongerThanOneArgument(t *testing.T) {
	body := strings.Repeat("€ \"$1\" `x` \\ '\n", 40_000)
	got := start(t).run("cat <<'EOF'\n" + body + "EOF\necho $0 $#; exit 7")
	expect(t, got, body+"bash 0\n[exit status 7]", true)
}

func TestCommandsThatCannotRunSayWhy(t *testing.T) {
	s := start(t)
	s.mustRun("touch file; ln -s loop loop")
	for want, in := range map[string]input{
		"command is empty":   {Command: " \n"},
		"NUL byte":           {Command: "echo a\x00b"},
		"write it to a file": {Command: strings.Repeat("#", 1<<20)},
		"does not exist":     {Command: "pwd", Cwd: "missing/folder"},
		"is a file":          {Command: "pwd", Cwd: "file"},
		"symbolic links":     {Command: "pwd", Cwd: "loop"},
		"invalid argument":   {Command: "pwd", Cwd: "a\x00b"},
	} {
		expectError(t, s.Call("shell", in), want)
	}
}

func TestCwdIsResolvedFromTheWorkspace(t *testing.T) {
	s := start(t)
	s.mustRun("mkdir -p a/b; ln -s a/b link")
	for cwd, want := range map[string]string{"": "", "a": "a", "link": "a/b", s.path("a/b/.."): "a"} {
		expect(t, s.Call("shell", input{Command: "pwd", Cwd: cwd}), s.path(want)+"\n", false)
	}
}

func TestACwdOutsideTheJailIsDeniedByItsRealName(t *testing.T) {
	outside, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	s := start(t, "HOME="+outside)
	unseen := filepath.Join(outside, "unseen")
	s.mustRun(fmt.Sprintf("ln -s %q link; ln -s %q dangling", outside, unseen))
	for cwd, want := range map[string]string{
		outside: outside, "~": outside, "link": outside, "dangling/a": unseen + "/a", "..": filepath.Dir(s.Setup.Workspace),
	} {
		got := s.Call("shell", input{Command: "pwd", Cwd: cwd})
		if got.Denied == nil || *got.Denied != (sdk.DeniedError{Path: want}) {
			t.Errorf("cwd %s: got %q, want a denial of %s", cwd, got.Text, want)
		}
	}
}

// BenchmarkEcho compares a whole call, protocol included, with starting bash directly.
func BenchmarkEcho(b *testing.B) {
	b.Run("plugin", func(b *testing.B) {
		s := start(b)
		for b.Loop() {
			s.mustRun("echo hi")
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command("bash", "-c", "echo hi")
			cmd.Stdout = io.Discard
			check(b, cmd.Run())
		}
	})
}
