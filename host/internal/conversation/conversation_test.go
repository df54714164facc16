package conversation

import (
	"slices"
	"testing"
)

func TestOnlyTheLastRepliesOpenCallsAreUnanswered(t *testing.T) {
	a, b := Call{ID: "a"}, Call{ID: "b"}
	history := []Message{
		Say("task"),
		{Role: Assistant, Parts: []Part{{Text: "so"}, {Call: &a}, {Call: &b}}},
		a.Fail("no").Message(),
		b.Fail("no").Message(),
		Say("more"),
	}
	for length, want := range [][]Call{nil, nil, {a, b}, {b}, nil, nil} {
		if got := Unanswered(history[:length]); !slices.Equal(got, want) {
			t.Errorf("after %d messages: %v, want %v", length, got, want)
		}
	}
}

func TestTextIsValidAndLeavesReasoningOut(t *testing.T) {
	message := Say("a\xE2")
	message.Parts = append(message.Parts, Part{Text: "hm", Reasoning: true}, Part{Text: "b"})
	if got := message.Text(); got != "a\uFFFDb" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAnObjectIsWellformed(t *testing.T) {
	for arguments, want := range map[string]bool{"\n {}": true, "": false, "null": false, "[]": false, "{": false, "{}{}": false} {
		if (Call{Arguments: arguments}).Wellformed() != want {
			t.Errorf("%q: want %t", arguments, want)
		}
	}
}
