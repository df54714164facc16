package mcp

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

func TestOnlyAStreamOfEventsMayBeOfAnyLength(t *testing.T) {
	for kind, want := range map[string]error{"application/json": errOversize, "text/event-stream; charset=utf-8": nil} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = w.Write(make([]byte, 17<<20)) // the reader may hang up
		}))
		t.Cleanup(server.Close)
		origin := &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
		client := http.Client{Transport: relay{next: server.Client().Transport, origin: origin, job: job{ProxyHost: origin.Host}}}
		response, err := client.Post(server.URL, "application/json", nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(io.Discard, response.Body); !errors.Is(err, want) {
			t.Errorf("%s gave %v", kind, err)
		}
		_ = response.Body.Close()
	}
}
