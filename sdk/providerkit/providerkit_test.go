package providerkit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

func ExampleEvents() {
	stream := "\uFEFF: ping\r\n\r\ndata:\n\ndata: {\"n\":1}\n\nevent: error\ndata: {\"message\":\"gone\"}\n\ndata: {\"n\":2}"
	for event, err := range providerkit.Events(strings.NewReader(stream)) {
		fmt.Printf("%q %v\n", event.Data, err)
	}
	// Output:
	// "{\"n\":1}" <nil>
	// "" the server reported an error: gone
}

func TestGooglesErrorsAreReadFromTheBody(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		kind   sdk.ErrorKind
		wait   time.Duration
	}{
		{400, `{"error":{"code":400,"message":"API key not valid."}}`, sdk.ErrorAuth, 0},
		{429, `{"error":{"code":429,"message":"quota","details":[{},{"retryDelay":"1.5s"}]}}`, sdk.ErrorRateLimit, 1500 * time.Millisecond},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, test.body, test.status) }))
		t.Cleanup(server.Close)
		_, err := providerkit.Get[struct{}](t.Context(), server.Client(), server.URL, nil)
		if failure, ok := errors.AsType[*sdk.ProviderError](err); !ok || failure.Kind != test.kind || failure.RetryAfter != test.wait {
			t.Errorf("%s gave %#v", test.body, err)
		}
	}
}

func TestOddIdentifiersBecomeShortAndStayDistinct(t *testing.T) {
	long := strings.Repeat("x", 64)
	seen := map[string]bool{}
	for _, odd := range []string{"", "read:0", "read.0", "read_0", long + "1", long + "2"} {
		id, key := providerkit.CallID(odd), providerkit.CacheKey(sdk.Request{CacheKey: odd})
		if seen["id "+id] || id == "" || len(id) > 40 || strings.ContainsAny(id, ":.") || seen["key "+key] || len(key) > 64 {
			t.Errorf("%q became the id %q and the key %q", odd, id, key)
		}
		seen["id "+id], seen["key "+key] = true, true
	}
}

func TestWithholdingAnImageLeavesTheCallersRequestAlone(t *testing.T) {
	result := &sdk.ToolResult{Text: "a", Images: []sdk.Image{{Data: []byte("cat")}}}
	request := sdk.Request{Messages: []sdk.Message{{Role: sdk.RoleTool, Parts: []sdk.Part{{Result: result}}}}}
	_, err := new(providerkit.ImageScreen).Generate(t.Context(), request, nil,
		func(_ context.Context, request sdk.Request, _ func(sdk.Delta)) (sdk.Reply, error) {
			if len(request.Messages[0].Parts[0].Result.Images) > 0 {
				return sdk.Reply{}, providerkit.Failure(sdk.ErrorBadRequest, "no")
			}
			return sdk.Reply{}, nil
		})
	if kept := request.Messages[0].Parts[0].Result; err != nil || kept.Text != "a" || string(kept.Images[0].Data) != "cat" {
		t.Errorf("got %v, and the result is now %+v", err, kept)
	}
}
