package gemini

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func TestARefusedSignatureStaysOutAndLaterOnesGoBack(t *testing.T) {
	bodies := make(chan string, 8)
	endpoint := endpointOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- string(body); strings.Contains(string(body), "stale") {
			http.Error(w, `{"error":{"code":400,"message":"Corrupted thought signature.","status":"INVALID_ARGUMENT"}}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `data: {"candidates":[{"content":{"parts":[{"text":"ok"}]},"finishReason":"STOP"}]}`)
	}))
	p, request := new(provider), sdk.Request{Endpoint: endpoint, Model: "gemini-3.5-flash", Messages: []sdk.Message{user("Go.")}}
	for i, signature := range []string{"stale", "fresh"} {
		id := fmt.Sprint("id", i)
		signed := call(id)
		signed.Opaque = []byte(signature)
		request.Messages = append(request.Messages, assistant(signed), result(sdk.ToolResult{CallID: id}))
		if _, err := p.Generate(t.Context(), request, func(sdk.Delta) {}); err != nil {
			t.Fatal(err)
		}
	}
	if kept := string(request.Messages[1].Parts[0].Opaque); len(bodies) != 3 || kept != "stale" {
		t.Fatalf("there were %d requests, and the caller's signature is %q", len(bodies), kept)
	}
	wantText(t, <-bodies, "stale")
	wantText(t, <-bodies, foreignSignature)
	wantText(t, <-bodies, foreignSignature, "fresh")
}

func TestAPolicysVerdictIsNotRetried(t *testing.T) {
	_, err := streamed(`{"candidates":[{"finishReason":"PUP_LIMITED_DISABLED"}]}`)
	wantFailure(t, err, sdk.ErrorOther, "Prohibited Use Policy")
	if reply, err := streamed(`{"candidates":[{"finishReason":"ESCALATION"}]}`); err != nil || reply.Stop != sdk.StopFiltered {
		t.Errorf("got %v, %v", reply, err)
	}
}
