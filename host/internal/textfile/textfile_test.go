package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTextIsDecodedToValidUTF8(t *testing.T) {
	for data, want := range map[string]string{
		"":                         "",
		"é\r\n":                    "é\r\n",
		"\xEF\xBB\xBFa":            "a",
		"\xFF\xFEa\x00\xE9\x00":    "aé",
		"\xFE\xFF\xD8\x3D\xDE\x00": "😀",
		"\xFF\xFEa\x00b":           "a\uFFFD",
		"a\x99":                    "a\uFFFD",
		"\xEF\xBB\xBFa\x99":        "a\uFFFD",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("Decode(%q) = %q, want %q", data, got, want)
		}
	}
}

func TestOnlyAFileThatIsNotThereIsAbsent(t *testing.T) {
	dir := t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(dir, "full"), make([]byte, MaxSize), 0o600),
		os.WriteFile(filepath.Join(dir, "large"), make([]byte, MaxSize+1), 0o600),
		os.Symlink("nothing", filepath.Join(dir, "broken")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if text, err := Read(filepath.Join(dir, "full")); len(text) != MaxSize || err != nil {
		t.Errorf("at the limit: %d bytes, %v", len(text), err)
	}
	for name, want := range map[string]string{"nothing": "", "full/below": "", "large": "1 MiB", ".": "not a regular file", "broken": "link to nothing"} {
		if _, err := Read(filepath.Join(dir, name)); err == nil || Absent(err) != (want == "") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
