package responses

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
	f.Add(`data: {"type":"response.output_text.delta","delta":"a"}

data: {"type":"response.output_item.done","item":{"type":"function_call","name":"read","arguments":"{}"}}

data: {"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`)
	f.Add(`{"output":[{"type":"reasoning","summary":[{"text":"a"}],"encrypted_content":"e"}],"usage":{"input_tokens":1}}`)
	f.Add(`data: {"type":"response.failed","response":{"error":{"code":"server_error"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		read := func(r io.Reader) (sdk.Reply, error) { return (&draft{show: func(sdk.Delta) {}}).read(r) }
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

func TestAKeepaliveCountsOnlyWhileTheModelReasons(t *testing.T) {
	const keepalive, item = `{"type":"keepalive"}`, `{"type":"response.output_item.%s","item":{"type":"reasoning"}}`
	events := []string{"", keepalive, fmt.Sprintf(item, "added"), keepalive, keepalive, fmt.Sprintf(item, "done"), keepalive}
	shown := 0
	_, _ = (&draft{show: func(sdk.Delta) { shown++ }}).read(strings.NewReader(strings.Join(events, "\n\ndata: ")))
	if shown != 3 {
		t.Errorf("the host heard of %d events", shown)
	}
}
