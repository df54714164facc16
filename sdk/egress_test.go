package sdk_test

import (
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestWebURLsAreCompletedOrRefused(t *testing.T) {
	for text, want := range map[string]string{
		" https://example.com/a?b#c ":       "https://example.com/a?b#c",
		"HTTP://example.com":                "http://example.com",
		"example.com/go?to=http://other":    "https://example.com/go?to=http://other",
		"localhost:3000/app":                "http://localhost:3000/app",
		"[::1]:3000":                        "http://[::1]:3000",
		"":                                  "names no host",
		"/index.html":                       "names no host",
		"http:///path":                      "names no host",
		"file:///etc/hosts":                 "a file: URL",
		"javascript:alert(1)":               "a javascript: URL",
		"data:text/html,<p>":                "a data: URL",
		"view-source:http://example.com":    "a view-source: URL",
		"https://me:hunter2@example.com":    "credentials",
		"me:hunter2@example.com":            "credentials",
		"https://me:hunter2@exa mple.com":   "not valid",
		"a.com/" + strings.Repeat("a", 2e4): "the limit is",
	} {
		u, err := sdk.ParseWebURL(text)
		if err == nil && u.String() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%.40q: got %v, %v; want %q", text, u, err, want)
		}
	}
}

func FuzzParseWebURL(f *testing.F) {
	f.Add("localhost:3000/app")
	f.Add("https://me@example.com")
	f.Fuzz(func(t *testing.T, text string) {
		u, err := sdk.ParseWebURL(text)
		if err == nil && (!strings.HasPrefix(u.String(), "http") || u.User != nil || u.Host == "") {
			t.Errorf("accepted %q as %s", text, u)
		}
	})
}
