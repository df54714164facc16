package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// rendering is a server's content in the two forms that a model takes. The host bounds both.
type rendering struct {
	texts  []string
	images []sdk.Image
}

func toolResult(answer *protocol.CallToolResult) sdk.Result {
	var r rendering
	for _, content := range answer.Content {
		r.add(content)
	}
	// Servers are meant to repeat their structured content as text, and the model needs it once.
	if data := answer.StructuredContent; data != nil && !slices.ContainsFunc(r.texts, func(text string) bool { return repeats(text, data) }) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(data) // it was read from JSON
		r.texts = append(r.texts, strings.TrimSpace(text.String()))
	}
	result := r.result()
	result.IsError = answer.IsError
	return result
}

// repeats reports whether a text is the data as JSON, or is all that the data holds.
func repeats(text string, data any) bool {
	var parsed any
	isJSON := json.Unmarshal([]byte(text), &parsed) == nil
	if object, ok := data.(map[string]any); ok && len(object) == 1 {
		for _, only := range object {
			if only == text || isJSON && reflect.DeepEqual(parsed, only) {
				return true
			}
		}
	}
	return isJSON && reflect.DeepEqual(parsed, data)
}

func (r *rendering) add(content protocol.Content) {
	switch c := content.(type) {
	case *protocol.TextContent:
		r.texts = append(r.texts, c.Text)
	case *protocol.ImageContent:
		r.addBytes("image", c.MIMEType, c.Data)
	case *protocol.AudioContent:
		r.addBytes("audio", c.MIMEType, c.Data)
	case *protocol.ResourceLink:
		r.texts = append(r.texts, "Resource "+describe(c.URI, c.Name, c.MIMEType, c.Description))
	case *protocol.EmbeddedResource:
		r.addResource(c.Resource)
	}
}

func (r *rendering) addResource(resource *protocol.ResourceContents) {
	switch {
	case resource == nil:
	case resource.Blob == nil:
		r.texts = append(r.texts, fmt.Sprintf("Resource %s:\n%s", resource.URI, resource.Text))
	case strings.HasPrefix(resource.MIMEType, "text/") && utf8.Valid(resource.Blob):
		r.texts = append(r.texts, fmt.Sprintf("Resource %s:\n%s", resource.URI, resource.Blob))
	default:
		r.addBytes(resource.URI, resource.MIMEType, resource.Blob)
	}
}

func (r *rendering) addBytes(what, mediaType string, data []byte) {
	if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		r.images = append(r.images, sdk.Image{MediaType: mediaType, Data: data})
	} else {
		r.texts = append(r.texts, fmt.Sprintf("[Left out: %s, %d bytes of %s]", what, len(data), mediaType))
	}
}

func (r *rendering) result() sdk.Result {
	return sdk.Result{Text: strings.Join(r.texts, "\n"), Images: r.images}
}

// describe puts a resource on one line.
func describe(address string, facts ...string) string {
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return strings.Join(strings.Fields(strings.Join(append([]string{address}, facts...), " | ")), " ")
}
