package providerkit_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

func TestVendorsErrorsAreClassified(t *testing.T) {
	for _, c := range []struct {
		problem string
		kind    sdk.ErrorKind
		wait    time.Duration
		advice  string
	}{
		{`"type":"rate_limit_error","message":"You have reached your API usage limits: your organization"`, sdk.ErrorOther, 0, "spending"},
		{`"type":"invalid_request_error","message":"You have reached your specified workspace API usage limits"`, sdk.ErrorOther, 0, "spending"},
		{`"type":"insufficient_quota","code":"project_spend_limit_exceeded"`, sdk.ErrorOther, 0, "spending"},
		{`"code":"credit_balance_exhausted"`, sdk.ErrorOther, 0, "out of credit"},
		{`"type":"billing_error"`, sdk.ErrorOther, 0, "out of credit"},
		{`"type":"exceeded_current_quota_error"`, sdk.ErrorOther, 0, "out of credit"},
		{`"code":429,"message":"Your prepayment credits are depleted."`, sdk.ErrorOther, 0, "out of credit"},
		{`"code":400,"message":"Invalid request: Your request exceeded model token limit: 262144"`, sdk.ErrorTooLong, 0, ""},
		{`"code":400,"message":"InternalError.Algo.InvalidParameter: Range of input length should be [1, 98304]"`, sdk.ErrorTooLong, 0, ""},
		{`"code":"data_residency_mismatch"`, sdk.ErrorBadRequest, 0, ""},
		{`"code":"rate_limit_exceeded","message":"Please try again in 11.5s. Visit"`, sdk.ErrorRateLimit, 11500 * time.Millisecond, ""},
		{`"code":"rate_limit_exceeded","message":"Please try again in a while."`, sdk.ErrorRateLimit, 0, ""},
	} {
		err := providerkit.ParseProblem([]byte(`{"error":{` + c.problem + `}}`)).Err()
		if got, ok := errors.AsType[*sdk.ProviderError](err); !ok || got.Kind != c.kind || got.RetryAfter != c.wait || !strings.Contains(got.Message, c.advice) {
			t.Errorf("%s gave %#v", c.problem, err)
		}
	}
}

func TestAWaitInMillisecondsIsPreferred(t *testing.T) {
	answer := httptest.NewRecorder()
	answer.Header().Set("Retry-After", "1")
	answer.Header().Set("Retry-After-Ms", "250")
	answer.WriteHeader(http.StatusTooManyRequests)
	response := answer.Result()
	defer response.Body.Close()
	if wait := sdk.ResponseError(response).RetryAfter; wait != 250*time.Millisecond {
		t.Errorf("got %s", wait)
	}
}

func TestASchemaBecomesAPlainObjectWithProperties(t *testing.T) {
	for original, want := range map[string]string{
		`{"type":"object","properties":{"a":{"type":["null","array"]}},"not":{}}`: `{"properties":{"a":{"items":{},"type":["null","array"]}},"type":"object"}`,
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		`{"type":"object","properties":{"z":{},"a":{"anyOf":[]}}}`:                  `{"type":"object","properties":{"z":{},"a":{"anyOf":[]}}}`,
		`{"type":"object","properties":{"a":{}},"oneOf":[{"properties":{"b":{}}}]}`: `{"properties":{"a":{},"b":{}},"type":"object"}`,
	} {
		if got := string(providerkit.ObjectSchema([]byte(original))); got != want {
			t.Errorf("%s became %s", original, got)
		}
	}
}
