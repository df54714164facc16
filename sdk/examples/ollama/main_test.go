package main

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) { plugintest.Main(m, plugin) }

func generate(t *testing.T, lines string) (plugintest.Generation, error) {
	server := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, lines) })
	return plugintest.Start(t, plugintest.Options{Egress: server}).Generate(t.Context(), "ollama-native", sdk.Request{Model: "m"})
}

func TestPiecesAreJoined(t *testing.T) {
	got, err := generate(t, `{"message": {"content": "one "}}
{"message": {"content": "two"}, "done": true, "done_reason": "length", "eval_count": 2}`)
	if err != nil || got.Parts[0].Text != "one two" || got.Stop != sdk.StopLength || got.Usage.OutputTokens != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAReplyThatBreaksOffIsRetried(t *testing.T) {
	_, err := generate(t, `{"message": {"content": "one "}}`)
	if failure, ok := errors.AsType[*sdk.ProviderError](err); !ok || failure.Kind != sdk.ErrorNetwork {
		t.Errorf("got %v", err)
	}
}
