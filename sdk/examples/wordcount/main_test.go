package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func TestCount(t *testing.T) {
	p := plugintest.Start(t, plugintest.Options{})
	if err := os.WriteFile(filepath.Join(p.Setup.Workspace, "a.txt"), []byte("one two\nthree"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := p.Call("count", input{Path: "a.txt"}); got.Text != "3 words" {
		t.Errorf("got %+v", got)
	}
}
