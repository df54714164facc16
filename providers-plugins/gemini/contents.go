package gemini

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

const (
	roleUser  = "user"
	roleModel = "model"

	// foreignSignature is Google's documented stand-in, for a call that the model did not make.
	foreignSignature = "skip_thought_signature_validator"
)

// content is an entry of a conversation.
type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

// part is a piece of a request or a reply. One of its pointers is set.
type part struct {
	// Text may be empty in a part that only carries a signature.
	Text      *string         `json:"text,omitempty"`
	Image     *blob           `json:"inlineData,omitempty"`
	Call      *functionCall   `json:"functionCall,omitempty"`
	Result    *functionResult `json:"functionResponse,omitempty"`
	Thought   bool            `json:"thought,omitempty"`
	Signature string          `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type functionCall struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"args,omitempty"`
}

type functionResult struct {
	ID       string  `json:"id,omitempty"`
	Name     string  `json:"name"`
	Response outcome `json:"response"`
	Images   []part  `json:"parts,omitempty"`
}

type outcome struct {
	Output *string `json:"output,omitempty"`
	Error  *string `json:"error,omitempty"`
}

// encodeContents lets nothing later in a conversation change how an earlier part reads, as the implicit cache needs.
func encodeContents(conversation []sdk.Message, f family) []content {
	var contents []content
	// Older models take images only from the user, and none may come between the results of one reply's calls.
	var attachments []part
	for i, m := range conversation {
		switch m.Role {
		case sdk.RoleUser:
			contents = extend(contents, roleUser, userParts(m.Parts))
		case sdk.RoleAssistant:
			if contents == nil {
				contents = extend(nil, roleUser, userParts(nil)) // a call may not come first
			}
			contents = extend(contents, roleModel, modelParts(m.Parts, f))
		case sdk.RoleTool:
			results, images := resultParts(m.Parts, f)
			contents, attachments = extend(contents, roleUser, results), append(attachments, images...)
		}
		if i+1 == len(conversation) || conversation[i+1].Role != sdk.RoleTool {
			contents, attachments = extend(contents, roleUser, attachments), nil
		}
	}
	return contents
}

// extend joins parts to the last content if they are of its kind: the results
// of one reply's calls must share a content, and share it with nothing else.
func extend(contents []content, role string, parts []part) []content {
	if len(parts) == 0 {
		return contents
	}
	if n := len(contents); n > 0 {
		if last := &contents[n-1]; last.Role == role && (last.Parts[0].Result == nil) == (parts[0].Result == nil) {
			last.Parts = append(last.Parts, parts...)
			return contents
		}
	}
	return append(contents, content{Role: role, Parts: parts})
}

func userParts(from []sdk.Part) []part {
	var parts []part
	for _, p := range from {
		if p.Image != nil {
			parts = append(parts, imagePart(*p.Image))
		} else if p.Text != "" {
			parts = append(parts, part{Text: &p.Text})
		}
	}
	if parts == nil {
		// A request may not end with the model's content, nor hold an empty one.
		return []part{{Text: new("(empty)")}}
	}
	return parts
}

func modelParts(from []sdk.Part, f family) []part {
	var parts []part
	for _, p := range from {
		signature := string(p.Opaque)
		switch {
		case p.Call != nil:
			call := &functionCall{ID: providerkit.CallID(p.Call.ID), Name: providerkit.ToolName(p.Call.Name), Arguments: p.Call.Arguments}
			parts = append(parts, part{Call: call, Signature: signature})
		case signature != "", p.Text != "":
			parts = append(parts, part{Text: &p.Text, Thought: p.Reasoning, Signature: signature})
		}
	}
	// Of parallel calls, only the first is signed.
	first := slices.IndexFunc(parts, func(p part) bool { return p.Call != nil })
	if first >= 0 && parts[first].Signature == "" && f.version >= firstLevels {
		parts[first].Signature = foreignSignature
	}
	return parts
}

// resultParts also gives the images that must follow the results, under a line that says whose they are.
func resultParts(from []sdk.Part, f family) (results, attachments []part) {
	for _, p := range from {
		r := p.Result
		if r == nil {
			continue
		}
		result := &functionResult{ID: providerkit.CallID(r.CallID), Name: providerkit.ToolName(r.Name), Response: outcome{Output: &r.Text}}
		if r.IsError {
			result.Response = outcome{Error: &r.Text}
		}
		for _, image := range r.Images {
			result.Images = append(result.Images, imagePart(image))
		}
		if result.Images != nil && f.version < firstLevels {
			attachments = append(attachments, part{Text: new(fmt.Sprintf("Output of the tool %s:", r.Name))})
			attachments, result.Images = append(attachments, result.Images...), nil
		}
		results = append(results, part{Result: result})
	}
	return results, attachments
}

func imagePart(image sdk.Image) part { return part{Image: new(blob(image))} }
