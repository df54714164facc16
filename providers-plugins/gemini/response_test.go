package gemini

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func said(parts, finish string) string {
	return fmt.Sprintf(`{"candidates":[{"content":{"parts":[%s]},"finishReason":%q}]}`, parts, finish)
}

func TestSignaturesGoBackOnTheirOwnParts(t *testing.T) {
	const signed = `{"text":"c","thought":true,"thoughtSignature":"MQ=="},{"text":"d"},{"text":"","thoughtSignature":"Mg=="}`
	reply, err := streamed(said(`{"text":"a","thought":true}`, ""), said(`{"text":"b","thought":true},{"text":""}`, ""), said(signed, "STOP"))
	got := plugintest.JSON(modelParts(reply.Parts, familyOf("gemini-3.5-flash")))
	if want := `[{"text":"ab","thought":true},` + signed + `]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestFinishReasonDecidesWhichCallsRun(t *testing.T) {
	const calls = `{"functionCall":{"name":"a"}},{"functionCall":{"name":"b","args":{}}}`
	for reason, want := range map[string]struct {
		stop  sdk.Stop
		calls int
	}{"STOP": {sdk.StopComplete, 2}, "MAX_TOKENS": {sdk.StopLength, 1}, "RECITATION": {sdk.StopFiltered, 0}} {
		if reply, err := streamed(said(calls, reason)); err != nil || reply.Stop != want.stop || len(reply.Parts) != want.calls {
			t.Errorf("%s: got %+v, %v", reason, reply, err)
		}
	}
}

func TestBadStreamsFail(t *testing.T) {
	reply, err := streamed(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL","finishMessage":"read(a"}],"usageMetadata":{"promptTokenCount":7}}`)
	wantFailure(t, err, sdk.ErrorServer, "MALFORMED_FUNCTION_CALL: read(a")
	if reply.Usage == nil || reply.Usage.InputTokens != 7 {
		t.Errorf("the failed reply's usage is %+v", reply.Usage)
	}
	_, err = streamed(`{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`)
	wantFailure(t, err, sdk.ErrorOther, "PROHIBITED_CONTENT")
	_, err = streamed(`{"candidates":[{"con`, said("", "STOP"))
	wantFailure(t, err, sdk.ErrorNetwork, "malformed")
	_, err = readReply(strings.NewReader(`[{"error":{"code":429,"message":"later"}}]`), func(sdk.Delta) {})
	wantFailure(t, err, sdk.ErrorRateLimit, "later")
}

func TestReplyThatWasNotStreamed(t *testing.T) {
	for _, body := range []string{said(`{"text":"ab"}`, "STOP"), "[" + said(`{"text":"a"}`, "") + "," + said(`{"text":"b"}`, "STOP") + "]"} {
		if reply, err := readReply(strings.NewReader(body), func(sdk.Delta) {}); err != nil || len(reply.Parts) != 1 || reply.Parts[0].Text != "ab" {
			t.Errorf("%s: got %+v, %v", body, reply, err)
		}
	}
}

func TestRetryInfoGivesTheWait(t *testing.T) {
	endpoint := endpointOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"code":429,"message":"Quota exceeded","status":"RESOURCE_EXHAUSTED","details":[
			{"@type":"type.googleapis.com/google.rpc.QuotaFailure"},
			{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"12.5s"}]}}`, http.StatusTooManyRequests)
	}))
	_, err := generate(t.Context(), sdk.Request{Endpoint: endpoint, Model: "gemini-3.5-flash"}, func(sdk.Delta) {})
	wantFailure(t, err, sdk.ErrorRateLimit, "Quota")
	if failure, _ := errors.AsType[*sdk.ProviderError](err); failure.RetryAfter != 12500*time.Millisecond {
		t.Errorf("got a wait of %v", failure.RetryAfter)
	}
}
