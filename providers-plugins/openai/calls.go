package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// calls assembles a reply's tool calls, in the order that they began.
//
// OpenAI gives each piece its call's index, and the first also the id and the
// name. Other servers leave out the index or the id, give all calls the same
// one, repeat the name in every piece, or make up a new id for each.
type calls []*call

type call struct {
	index     *int
	id        providerkit.Verbatim
	name      string
	arguments []byte
	extra     json.RawMessage // its signature
}

// add adds a piece to c, or to a new call if c is nil, and gives the bytes that it keeps.
func (cs *calls) add(c *call, piece callDelta) int {
	if c == nil {
		c = new(call)
		*cs = append(*cs, c)
	}
	before := c.size()
	c.index = cmp.Or(c.index, piece.Index)
	c.id = cmp.Or(c.id, piece.ID)
	if piece.Function.Name != c.name {
		c.name += piece.Function.Name
	}
	if !c.repeatedBy(piece) {
		c.arguments = append(c.arguments, piece.Function.Arguments...)
	}
	if !providerkit.Absent(piece.Extra) {
		c.extra = piece.Extra
	}
	return c.size() - before
}

// continuedBy finds the call that a piece belongs to, or nil if it begins one.
func (cs *calls) continuedBy(piece callDelta) *call {
	sameID := func(c *call) bool { return piece.ID != "" && c.id == piece.ID }
	sameIndex := func(c *call) bool { return piece.Index != nil && c.index != nil && *c.index == *piece.Index }
	c := cmp.Or(
		cs.last(func(c *call) bool { return sameID(c) && sameIndex(c) }),
		cs.last(sameID),
		cs.last(sameIndex),
		cs.last(func(c *call) bool { return piece.Index == nil || c.index == nil }),
	)
	if c == nil || c.endedBy(piece) {
		return nil
	}
	return c
}

func (cs *calls) last(matches func(*call) bool) *call {
	for _, c := range slices.Backward(*cs) {
		if matches(c) {
			return c
		}
	}
	return nil
}

// endedBy reports whether a piece that seems to belong to c begins another call, as only one with a name can.
func (c *call) endedBy(piece callDelta) bool {
	name, arguments := piece.Function.Name, strings.TrimSpace(string(piece.Function.Arguments))
	labelled := piece.ID != "" || piece.Index != nil
	switch {
	case name == "" || c.name == "" || c.repeatedBy(piece):
		return false
	case piece.ID != "" && c.id != "" && piece.ID != c.id, piece.Index != nil && c.index != nil && *piece.Index != *c.index:
		return true
	case name != c.name:
		// Before any arguments, it is the rest of the name.
		return !labelled || len(c.arguments) > 0
	}
	return (strings.HasPrefix(arguments, "{") || arguments == "" && !labelled) && c.whole()
}

// repeatedBy reports whether a piece is all of c once more, as some servers send it at the end.
func (c *call) repeatedBy(piece callDelta) bool {
	return piece.ID != "" && piece.ID == c.id && piece.Function.Name == c.name &&
		string(piece.Function.Arguments) == string(c.arguments) && c.whole()
}

// whole reports whether the arguments are an object that has closed.
func (c *call) whole() bool {
	return bytes.HasSuffix(bytes.TrimSpace(c.arguments), []byte("}")) && json.Valid(c.arguments)
}

func (c *call) size() int { return len(c.id) + len(c.name) + len(c.arguments) + len(c.extra) }

func (cs *calls) whole() bool {
	return !slices.ContainsFunc(*cs, func(c *call) bool { return !c.whole() })
}

// parts gives the calls that may be run, with their arguments as the model wrote them.
func (cs *calls) parts(stop sdk.Stop) ([]sdk.Part, error) {
	var parts []sdk.Part
	for i, c := range *cs {
		switch {
		case stop == sdk.StopFiltered:
		case stop == sdk.StopLength && (i == len(*cs)-1 || !c.whole()):
			// The last call goes even if it parses, since a server may close the JSON that it cut.
		case c.name != "":
			parts = append(parts, sdk.Part{
				Call:   &sdk.ToolCall{ID: string(c.id), Name: c.name, Arguments: c.arguments},
				Opaque: c.extra,
			})
		case len(c.arguments) > 0:
			return nil, providerkit.Failure(sdk.ErrorServer, "the server sent a tool call with no name, and the arguments %s", providerkit.Excerpt(string(c.arguments)))
		}
	}
	return parts, nil
}
