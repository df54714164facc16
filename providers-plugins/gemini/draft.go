package gemini

import (
	"cmp"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// draft is a reply that is still arriving.
type draft struct {
	show  func(sdk.Delta)
	parts []sdk.Part
	// run is the unsigned text or thought that is still growing. It comes after parts.
	run          strings.Builder
	runIsThought bool
	size         int
	usage        *sdk.Usage

	finishReason, finishMessage string
}

func (d *draft) add(c chunk) error {
	if u := c.Usage; u.Prompt > 0 {
		d.usage = &sdk.Usage{InputTokens: int64(u.Prompt), OutputTokens: int64(u.Reply + u.Thoughts), CacheReadTokens: int64(u.Cached)}
	}
	switch {
	case c.Error.Reported():
		return c.Error.Err()
	case c.Feedback.BlockReason != "":
		return providerkit.Failure(sdk.ErrorOther,
			"Gemini's filter blocked the prompt (%s); reword it in a new conversation, or use another model", providerkit.Excerpt(c.Feedback.BlockReason))
	case len(c.Candidates) == 0:
		return nil
	}
	candidate := c.Candidates[0]
	for _, p := range candidate.Content.Parts {
		d.addPart(p)
	}
	d.finishReason = cmp.Or(candidate.FinishReason, d.finishReason)
	d.finishMessage = cmp.Or(candidate.FinishMessage, d.finishMessage)
	if d.size > providerkit.MaxReplySize || len(d.parts) > providerkit.MaxCalls {
		return providerkit.TooLarge()
	}
	return nil
}

// addPart joins pieces of text, but never a signed one: a signature must go back on the very part that it came on.
func (d *draft) addPart(p part) {
	text := *cmp.Or(p.Text, new(""))
	d.show(sdk.Delta{Text: text, Reasoning: p.Thought})
	d.size += len(text) + len(p.Signature)
	switch {
	case p.Call != nil:
		d.endRun()
		d.size += len(p.Call.ID) + len(p.Call.Name) + len(p.Call.Arguments)
		d.parts = append(d.parts, sdk.Part{Call: new(sdk.ToolCall(*p.Call)), Opaque: []byte(p.Signature)})
	case p.Signature != "":
		d.endRun()
		d.parts = append(d.parts, sdk.Part{Text: text, Reasoning: p.Thought, Opaque: []byte(p.Signature)})
	case text != "":
		if p.Thought != d.runIsThought {
			d.endRun()
		}
		d.runIsThought = p.Thought
		d.run.WriteString(text)
	}
}

func (d *draft) endRun() {
	if d.run.Len() > 0 {
		d.parts = append(d.parts, sdk.Part{Text: d.run.String(), Reasoning: d.runIsThought})
		d.run.Reset()
	}
}

func (d *draft) reply() (sdk.Reply, error) {
	d.endRun()
	reply := sdk.Reply{Parts: d.parts, Usage: d.usage}
	switch d.finishReason {
	case "STOP":
	case "MAX_TOKENS", "CONTINUATION":
		reply.Stop = sdk.StopLength
		// A call arrives as an object, so one that was cut looks whole.
		if n := len(d.parts); n > 0 && d.parts[n-1].Call != nil {
			reply.Parts = d.parts[:n-1]
		}
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION", "MODEL_ARMOR":
		reply.Stop = sdk.StopFiltered
		reply.Parts = slices.DeleteFunc(d.parts, func(p sdk.Part) bool { return p.Call != nil })
	case "PUP_LIMITED_DISABLED":
		return sdk.Reply{Usage: d.usage}, providerkit.Failure(sdk.ErrorOther,
			"Google has limited or disabled this account under its Prohibited Use Policy; use another endpoint")
	case "":
		return sdk.Reply{Usage: d.usage}, providerkit.Interrupted(nil)
	default:
		// Such as MALFORMED_FUNCTION_CALL. There is no call for the model to correct, but another try often works.
		reason := strings.TrimSuffix(d.finishReason+": "+d.finishMessage, ": ")
		return sdk.Reply{Usage: d.usage}, providerkit.Failure(sdk.ErrorServer,
			"Gemini gave up on its reply (%s); ask again, or use another model", providerkit.Excerpt(reason))
	}
	return reply, nil
}
