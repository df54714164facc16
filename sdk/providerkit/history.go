package providerkit

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// ToolName mends the name of a tool that a model made up, which vendors would refuse in every later request.
func ToolName(name string) string {
	const maxLength = 64
	name = strings.Map(legal, name)
	return cmp.Or(name[:min(len(name), maxLength)], "_")
}

// CallID gives an id that every vendor takes: up to 40 letters, digits, "_" and "-".
// Another, which some other server made, is replaced by its digest, so that distinct ids stay so.
func CallID(id string) string {
	const maxLength = 40
	if id != "" && len(id) <= maxLength && strings.Map(legal, id) == id {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:12])
}

func legal(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
		return r
	}
	return '_'
}

// ResultText gives a result's text for a protocol that has no flag for a failed call.
func ResultText(result *sdk.ToolResult) string {
	if result.IsError && !strings.HasPrefix(result.Text, "Error") && !strings.HasPrefix(result.Text, "error") {
		return "Error: " + result.Text
	}
	return result.Text
}

// DataURL gives an image as a data: URL.
func DataURL(image sdk.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// CacheKey gives a request's cache key, or its digest if it is past the 64 bytes that OpenAI takes.
func CacheKey(request sdk.Request) string {
	sum := sha256.Sum256([]byte(request.CacheKey))
	if len(request.CacheKey) > hex.EncodedLen(len(sum)) {
		return hex.EncodeToString(sum[:])
	}
	return request.CacheKey
}
