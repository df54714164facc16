// Package approval classes a call, and decides whether it may run.
package approval

import (
	"context"
	"fmt"
	"slices"

	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/host/internal/mode"
	"github.com/causyne/causyne/host/internal/shellrisk"
)

// Request is a call, as the user would be asked about it.
type Request struct {
	Tool  string
	Class mode.Class
	// Reason says what raised the class above the tool's own, if anything did.
	Reason string
}

// ClassOf is the class of every call to a bundled tool whose jail has these capabilities.
func ClassOf(capabilities manifest.Capabilities) mode.Class {
	if capabilities.OnlyReads() {
		return mode.Safe
	}
	return mode.Moderate
}

// Raise lifts the request's class. Nothing lowers one.
func (r *Request) Raise(class mode.Class, reason string) {
	if class > r.Class {
		r.Class, r.Reason = class, reason
	}
}

// RaiseForCommand lifts the class to that of the command's worst part.
func (r *Request) RaiseForCommand(command string) {
	worst := shellrisk.Worst(shellrisk.Assess(command))
	reason := fmt.Sprintf("`%.200s` %s", worst.Text, worst.Reason)
	switch worst.Risk {
	case shellrisk.Ordinary:
	case shellrisk.Dangerous:
		r.Raise(mode.Dangerous, reason)
	default:
		r.Raise(mode.Forbidden, reason)
	}
}

// Policy decides on requests.
type Policy struct {
	Mode mode.Mode
	// Allowed are the tools whose approvals the user answered in advance.
	Allowed []string
	// Ask puts a request to the user. It is nil when there is nobody to ask.
	Ask func(context.Context, Request) bool
}

// Approve returns nil if the call may run, and otherwise says why not, for the model and the user.
func (p Policy) Approve(ctx context.Context, r Request) error {
	why := ""
	if r.Reason != "" {
		why = ": " + r.Reason
	}
	switch verdict := p.Mode.Verdict(r.Class); {
	case verdict == mode.Run:
		return nil
	case verdict == mode.Refuse:
		return fmt.Errorf("this call is forbidden in every mode%s", why)
	case verdict == mode.Hide:
		return fmt.Errorf("%s is not available in read-only mode", r.Tool)
	case r.Class == mode.Extreme && p.Ask == nil:
		return fmt.Errorf("this call is extreme%s. Only the user can approve that, and there is nobody to ask", why)
	case r.Class != mode.Extreme && slices.Contains(p.Allowed, r.Tool): // to allow a tool widens no jail
		return nil
	case p.Ask == nil:
		return fmt.Errorf("this call is %s%s. In %s mode that needs approval, and there is nobody to ask; --allow %s would allow it",
			r.Class, why, p.Mode, r.Tool)
	case p.Ask(ctx, r):
		return nil
	}
	return fmt.Errorf("the user declined this call to %s", r.Tool)
}

// ApproveHost decides on the first contact with a public host. To allow a tool is not to allow its hosts.
func (p Policy) ApproveHost(ctx context.Context, plugin, host string) bool {
	p.Allowed = nil
	return p.Approve(ctx, Request{Tool: plugin, Class: mode.Dangerous, Reason: "it contacts " + host}) == nil
}
