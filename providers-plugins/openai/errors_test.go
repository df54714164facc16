package openai_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

func TestFailuresAreClassifiedAndExplained(t *testing.T) {
	const page = "<!DOCTYPE html><html><head><title>Sign in &amp; go</title></head></html>"
	for name, test := range map[string]struct {
		answer answer
		kind   sdk.ErrorKind
		text   string
	}{
		"a bad key":      {respond(401, `{"error":{"message":"wrong key","code":"invalid_api_key"}}`), sdk.ErrorAuth, "HTTP 401: wrong key"},
		"a bad request":  {respond(400, `{"error":{"message":"bad top_p","code":null}}`), sdk.ErrorBadRequest, "bad top_p"},
		"a bare message": {respond(500, `{"error":"runner died"}`), sdk.ErrorServer, "HTTP 500: runner died"},
		"a list of one":  {respond(400, `[{"error":{"code":400,"message":"bad schema"}}]`), sdk.ErrorBadRequest, "HTTP 400: bad schema"},
		"a detail":       {respond(422, `{"detail":"no such field"}`), sdk.ErrorBadRequest, "no such field"},
		"plain text":     {respond(404, "not found\n"), sdk.ErrorBadRequest, `not found (check the model's name, and check the endpoint's "url"`},
		"no body":        {respond(503, ""), sdk.ErrorServer, "HTTP 503"},

		"a page in place of an error": {respond(502, page), sdk.ErrorServer, `HTTP 502: a web page titled "Sign in & go"`},
		"a page in place of a reply":  {respond(200, "\n"+page), sdk.ErrorOther, `"Sign in & go"; check the endpoint's "url"`},
		"JSON of another kind":        {respond(200, `{"status":"up"}`), sdk.ErrorOther, `no chat completion: {"status":"up"}`},

		"too long, by its code":    {respond(400, `{"error":{"message":"no","code":"context_length_exceeded"}}`), sdk.ErrorTooLong, "no"},
		"too long, by its type":    {respond(400, `{"error":{"code":400,"message":"no","type":"exceed_context_size_error"}}`), sdk.ErrorTooLong, "no"},
		"too long, by its message": {respond(400, `{"object":"error","message":"The maximum context length is 9"}`), sdk.ErrorTooLong, "is 9"},
		"too long, as a 500":       {respond(500, `{"error":"Context size has been exceeded."}`), sdk.ErrorTooLong, "exceeded"},
		"too long for any minute":  {respond(429, `{"error":{"message":"Request too large for m"}}`), sdk.ErrorTooLong, "for m"},
		"too long, in a stream":    {stream(`{"error":{"code":400,"message":"prompt is too long"}}`), sdk.ErrorTooLong, "too long"},
		"too long, behind a gateway": {
			respond(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`),
			sdk.ErrorTooLong, "Provider returned error: prompt is too long",
		},

		"a limit that speaks of length": {respond(429, `{"error":{"message":"wait, or reduce the length"}}`), sdk.ErrorRateLimit, "wait"},
		"a quota for one minute":        {respond(429, `[{"error":{"code":429,"message":"You exceeded your current quota"}}]`), sdk.ErrorRateLimit, "quota"},
		"an exhausted quota":            {respond(429, `{"error":{"message":"no","type":"insufficient_quota"}}`), sdk.ErrorOther, "out of credit"},
		"no credit":                     {respond(402, `{"error":{"code":402,"message":"no"}}`), sdk.ErrorOther, "out of credit"},
		"no credit, in a stream":        {stream(`{"error":{"code":402,"message":"no"}}`), sdk.ErrorOther, "out of credit"},

		"in a stream, with a status":    {stream(text("a"), `{"error":{"code":429,"message":"slow down"}}`, done), sdk.ErrorRateLimit, "slow down"},
		"in a stream, with a name":      {stream(`{"error":{"code":"rate_limit_exceeded","message":"slow down"}}`), sdk.ErrorRateLimit, "slow down"},
		"in a stream, with a type":      {stream(`{"error":{"type":"invalid_request_error","message":"no"}}`), sdk.ErrorBadRequest, "no"},
		"in a stream, bare":             {stream(text("a"), `{"error":"overloaded"}`, done), sdk.ErrorServer, "overloaded"},
		"in a stream, at the top":       {stream(text("a"), `{"object":"error","message":"oom","code":500}`, done), sdk.ErrorServer, "oom"},
		"in a stream, in a choice":      {stream(`{"choices":[{"error":{"code":502,"message":"gone"}}]}`), sdk.ErrorServer, "gone"},
		"in a stream, as a named event": {respond(200, "event: error\ndata: it broke\n\n"), sdk.ErrorServer, "it broke"},
		"in a stream, as a reason":      {stream(text("a"), finish("error"), done), sdk.ErrorServer, `"error"`},
		"in a successful body":          {respond(200, `{"error":{"code":401,"message":"who?"}}`), sdk.ErrorAuth, "who?"},
		"a call with no name":           {stream(piece(0, "a", "", "{}"), finish("tool_calls")), sdk.ErrorServer, "no name"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, test.answer)
			_, err := s.generate(sdk.Request{})
			wantFailure(t, err, test.kind, test.text)
			wantEqual(t, 1, len(s.received()))
		})
	}
}

func TestRetryAfterReachesTheHost(t *testing.T) {
	_, err := serve(t, func(w http.ResponseWriter, _ received) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
	}).generate(sdk.Request{})
	wantEqual(t, 7*time.Second, wantFailure(t, err, sdk.ErrorRateLimit, "slow down").RetryAfter)
}

func TestTheHostsOwnErrorsAreNotTakenForTheServers(t *testing.T) {
	_, err := serve(t, func(w http.ResponseWriter, _ received) {
		w.Header().Set(pluginv1.EgressErrorHeader, "unreachable")
		http.Error(w, "connection refused", http.StatusBadGateway)
	}).generate(sdk.Request{})
	wantEqual(t, "connection refused", wantFailure(t, err, sdk.ErrorNetwork, "").Message)
}

func TestAHugeErrorIsShortened(t *testing.T) {
	_, err := serve(t, stream(`{"error":"`+strings.Repeat("x", 1<<20)+`"}`)).generate(sdk.Request{})
	if size := len(wantFailure(t, err, sdk.ErrorServer, "xxx").Message); size > 2000 {
		t.Errorf("the message has %d bytes", size)
	}
}

func TestAFailedReplyStillCountsItsTokens(t *testing.T) {
	got, err := serve(t, stream(`{"usage":{"prompt_tokens":9,"completion_tokens":2},"error":"gone"}`)).generate(sdk.Request{})
	wantFailure(t, err, sdk.ErrorServer, "gone")
	wantEqual(t, &sdk.Usage{InputTokens: 9, OutputTokens: 2}, got.Usage)
}
