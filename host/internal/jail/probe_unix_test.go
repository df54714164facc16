//go:build unix

package jail

import (
	"os"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestMain(m *testing.M) {
	Main()
	m.Run()
}

func TestAProbeFailsABackEndThatEnforcesNothing(t *testing.T) {
	if err := probe(None, Trial{Scratch: t.TempDir()}); err == nil || err.Error() != "a forbidden write went through" {
		t.Errorf("got %v", err)
	}
}

func TestMissingOrWritableFoldersProveNoEnclosingJail(t *testing.T) {
	open := t.TempDir()
	for _, dirs := range [][]string{nil, {open + "/missing"}, {open}} {
		if probeEnclosingJail(dirs) == nil {
			t.Errorf("%q passed", dirs)
		}
	}
	if left, _ := os.ReadDir(open); len(left) > 0 {
		t.Errorf("the probe left %v", left)
	}
}

// This checks the profile's text. No test has run it on macOS.
func TestASeatbeltProfilePutsGuardsAfterWhatTheyNarrow(t *testing.T) {
	args := seatbeltArgs(Policy{Paths: sdk.Paths{
		{Path: `/w")/.git/hooks`, Access: sdk.Protected},
		{Path: `/w")`, Access: sdk.Writable},
	}}, "/missing")
	profile := args[len(args)-1]
	if got, want := strings.Join(args[1:7], " "), `-D P0=/w") -D P1=/w")/.git/hooks -D P2=/w")/.git`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	allow := strings.Index(profile, `(allow file-read* file-write* (subpath (param "P0")))`)
	deny := strings.Index(profile, `(deny file-write* (subpath (param "P1")))`)
	pin := strings.Index(profile, `(deny file-write-unlink (literal (param "P2")))`)
	if allow < 0 || deny < allow || pin < allow || strings.Contains(profile, "/w") || strings.Contains(profile, "process-fork") {
		t.Errorf("profile:\n%s", profile)
	}
}
