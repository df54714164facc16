package anthropic

import (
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
	f.Add(`data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}

data: {"type":"content_block_delta","index":0,"delta":{"thinking":"a","signature":"s"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"read"}}

data: {"type":"message_delta","delta":{"stop_reason":"refusal"},"usage":{"output_tokens":1}}`)
	f.Add(`{"type":"message","content":[{"type":"text","text":"a"}]}`)
	f.Add(`data: {"type":"error","error":{"type":"overloaded_error"}}`)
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
