package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/causyne/causyne/sdk"
)

func FuzzAStreamReadsTheSameHoweverItIsSplit(f *testing.F) {
	f.Add(`data: {"candidates":[{"content":{"parts":[{"text":"a","thought":true},{"functionCall":{"name":"read"},"thoughtSignature":"s"}]}}]}

data: {"candidates":[{"finishReason":"SAFETY"}],"usageMetadata":{"promptTokenCount":1}}`)
	f.Add(`[{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}]}]`)
	f.Add(`data: {"error":{"code":429}}`)
	f.Fuzz(func(t *testing.T, body string) {
		read := func(r io.Reader) (sdk.Reply, error) { return readReply(r, func(sdk.Delta) {}) }
		reply, err := read(strings.NewReader(body))
		split, splitErr := read(iotest.OneByteReader(strings.NewReader(body)))
		if !reflect.DeepEqual(reply, split) || fmt.Sprint(err) != fmt.Sprint(splitErr) {
			t.Fatalf("at once: %v, %v; by the byte: %v, %v", reply, err, split, splitErr)
		}
		if _, classified := errors.AsType[*sdk.ProviderError](err); err != nil && (!classified || reply.Parts != nil) {
			t.Fatalf("got %v, %#v", reply, err)
		}
		for _, part := range reply.Parts {
			if part.Call != nil && reply.Stop == sdk.StopFiltered {
				t.Fatalf("a filtered reply has the call %v", part.Call)
			}
		}
	})
}

func FuzzATranslatedSchemaIsJSONOfBoundedSize(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/b"},"c":{"enum":[1,"d"],"minimum":2}},"$defs":{"b":{"oneOf":[{"$ref":"#"},{"type":["array","null"]}]}}}`)
	f.Add(strings.Repeat(`{"type":["object","object"],"properties":{"a":`, 20) + "{}" + strings.Repeat("}}", 20))
	f.Add(strings.Repeat(`{"properties":{"a":`, 2000) + "{}" + strings.Repeat("}}", 2000))
	f.Fuzz(func(t *testing.T, original string) {
		if text, err := json.Marshal(translateSchema([]byte(original))); err != nil || len(text) > 8*maxRefs*(len(original)+1) {
			t.Fatalf("got %d bytes, and %v", len(text), err)
		}
	})
}
