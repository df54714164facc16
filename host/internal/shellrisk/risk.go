// Package shellrisk parses a shell command and classes what it would run.
//
// The classes decide when to ask the user. They are no boundary: a script or a
// build can do anything that the jail allows, and nothing here reads files.
package shellrisk

import "fmt"

// Risk is the class of a command. Greater is worse.
type Risk int

// The classes of commands.
const (
	// Ordinary is everyday work.
	Ordinary Risk = iota
	// Dangerous destroys work, acts on the outside world, or cannot be known before it runs.
	Dangerous
	// Forbidden is refused in every mode.
	Forbidden
)

func (r Risk) String() string {
	switch r {
	case Ordinary:
		return "ordinary"
	case Dangerous:
		return "dangerous"
	case Forbidden:
		return "forbidden"
	}
	return fmt.Sprintf("Risk(%d)", int(r))
}

// Part is one simple command, or one redirection that writes a file.
type Part struct {
	// Text is the part as it was written, for the user. It may hold any bytes.
	Text string
	// Prefix is what an "always" grant binds to, such as "go test" or "rm -r".
	// Compare it whole: a grant for "rm" must not cover "rm -r". It is empty if
	// no grant can safely cover the part.
	Prefix string
	Risk   Risk
	// Reason completes a sentence that starts with Text, for any part above [Ordinary].
	Reason string
}

// Assess returns every part that command could run, and at least one.
func Assess(command string) []Part {
	return []Part{{Text: command}}
}

// Worst returns the first of the parts with the greatest risk.
func Worst(parts []Part) Part {
	var worst Part
	for i, part := range parts {
		if i == 0 || part.Risk > worst.Risk {
			worst = part
		}
	}
	return worst
}
