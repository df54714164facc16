package task

import (
	"strings"
	"testing"
)

func TestKeywordsAreStemsOfWordsAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"Please fix the failing tests; a test FAILED":                            "fix fail test",
		"cache, caches, cached, caching; class, classes":                         "cach class",
		"read /etc/passwd with TOKEN=abc or sk-live-abcdef0123456789abcd, 42nd.": "read",
		"修复登录": "修复 复登 登录",
	} {
		if got := strings.Join(Keywords(text), " "); got != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
}
