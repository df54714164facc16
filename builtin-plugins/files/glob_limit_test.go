package files

import (
	"strings"
	"testing"
)

func TestAGlobThatWouldTakeYearsIsRefused(t *testing.T) {
	if _, err := (workspace{}).parseGlob(strings.Repeat("{*,*}", 60)+"x", "/"); err == nil || !strings.Contains(err.Error(), "8 groups") {
		t.Errorf("got %v", err)
	}
}
