// Package plugintest drives a plugin as the host does: as a process of its
// own, over the real protocol. It sets up no jail.
package plugintest

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Main lets the test binary stand in for the plugin's. Call it from TestMain.
func Main(m *testing.M, plugin sdk.Plugin) {
	if os.Getenv(pluginv1.CookieKey) == pluginv1.CookieValue {
		sdk.Serve(plugin)
		return
	}
	m.Run()
}

// Options say how to start a plugin. The zero value is usable.
type Options struct {
	// Command is the plugin's binary. By default it is the test binary; see [Main].
	Command []string
	// Setup is handed to the plugin. Its folders default to new temporary ones,
	// and its Paths to a writable workspace.
	Setup sdk.Setup
	// Env is added to the test's environment.
	Env []string
	// Egress serves the plugin's HTTP requests in place of the host's proxy.
	Egress http.Handler
}

// Process is a running plugin. It ends with the test.
type Process struct {
	// Setup is what the plugin was told.
	Setup sdk.Setup

	t    testing.TB
	conn *grpc.ClientConn
}

// Start launches a plugin and connects to it.
func Start(t testing.TB, options Options) *Process {
	t.Helper()
	p := &Process{t: t, Setup: completeSetup(t, options.Setup)}
	sockets, err := os.MkdirTemp("", "plugintest") //nolint:usetesting // t.TempDir may be too long for a socket's path
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(sockets)) })
	if options.Egress != nil {
		p.Setup.EgressSocket = filepath.Join(sockets, "egress")
		serve(t, p.Setup.EgressSocket, options.Egress)
	}

	client := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig: goplugin.HandshakeConfig{
			ProtocolVersion:  pluginv1.ProtocolVersion,
			MagicCookieKey:   pluginv1.CookieKey,
			MagicCookieValue: pluginv1.CookieValue,
		},
		Plugins:          goplugin.PluginSet{},
		Cmd:              command(t, options, p.Setup, sockets),
		SkipHostEnv:      true,
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: t.Output()}),
	})
	t.Cleanup(client.Kill)
	protocol, err := client.Client()
	check(t, err)
	p.conn = protocol.(*goplugin.GRPCClient).Conn
	return p
}

func completeSetup(t testing.TB, setup sdk.Setup) sdk.Setup {
	t.Helper()
	for _, dir := range []*string{&setup.Workspace, &setup.StateDir, &setup.WorkspaceStateDir, &setup.SessionDir} {
		if *dir == "" {
			var err error
			*dir, err = filepath.EvalSymlinks(t.TempDir())
			check(t, err)
		}
	}
	if setup.Paths == nil {
		setup.Paths = sdk.Paths{{Path: setup.Workspace, Access: sdk.Writable}}
	}
	return setup
}

func command(t testing.TB, options Options, setup sdk.Setup, sockets string) *exec.Cmd {
	t.Helper()
	argv := options.Command
	if len(argv) == 0 {
		self, err := os.Executable()
		check(t, err)
		argv = []string{self}
	}
	encoded, err := json.Marshal(setup)
	check(t, err)
	// The test's context ends before its cleanups, which stop the plugin more gently.
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), argv[0], argv[1:]...)
	cmd.Dir = setup.Workspace
	cmd.Env = append(os.Environ(),
		pluginv1.SetupVariable+"="+string(encoded),
		goplugin.EnvUnixSocketDir+"="+sockets,
		"GORACE=atexit_sleep_ms=0",
	)
	cmd.Env = append(cmd.Env, options.Env...)
	return cmd
}

func serve(t testing.TB, socket string, handler http.Handler) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	check(t, err)
	server := &http.Server{Handler: handler}
	done := make(chan error, 1)
	go func() { done <- server.Serve(listener) }()
	t.Cleanup(func() {
		check(t, server.Close())
		if err := <-done; !errors.Is(err, http.ErrServerClosed) {
			t.Error(err)
		}
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("plugintest: %v", err)
	}
}
