package sdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/causyne/causyne/sdk/pluginv1"
)

// ErrorKind tells the host what to do about a failed request.
type ErrorKind int

// The kinds of failure. The host retries ErrorNetwork, ErrorRateLimit and ErrorServer.
const (
	ErrorOther ErrorKind = iota
	// ErrorNetwork is a failed connection, or a stream that ended early.
	ErrorNetwork
	ErrorRateLimit
	ErrorServer
	ErrorAuth
	ErrorBadRequest
	// ErrorTooLong is a request that does not fit the model's context window.
	ErrorTooLong
)

// ProviderError is a classified failure of a request.
type ProviderError struct {
	Kind    ErrorKind
	Message string
	// RetryAfter is how long the server asked to wait, or 0.
	RetryAfter time.Duration
}

func (e *ProviderError) Error() string { return e.Message }

// KindOfStatus classifies an HTTP status.
func KindOfStatus(status int) ErrorKind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return ErrorAuth
	case status == http.StatusRequestTimeout:
		return ErrorNetwork
	case status == http.StatusRequestEntityTooLarge:
		return ErrorTooLong
	case status == http.StatusTooManyRequests:
		return ErrorRateLimit
	case status >= 500:
		return ErrorServer
	case status >= 400:
		return ErrorBadRequest
	}
	return ErrorOther
}

// FromHost reports whether a response is the host's own, because it refused the request or could not deliver it.
func FromHost(response *http.Response) bool {
	return response.Header.Get(pluginv1.EgressErrorHeader) != ""
}

// ResponseError reads the body of a failed response, and classifies it by its
// status. A provider may refine the kind, as for a request that is too long.
func ResponseError(response *http.Response) *ProviderError {
	// Whatever arrived is the best explanation there is.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	if FromHost(response) {
		failure := &ProviderError{Message: strings.TrimSpace(string(body))}
		if response.StatusCode == http.StatusBadGateway {
			failure.Kind = ErrorNetwork
		}
		return failure
	}
	return &ProviderError{
		Kind:       KindOfStatus(response.StatusCode),
		Message:    strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", response.StatusCode, errorMessage(body)), ": "),
		RetryAfter: cmp.Or(retryAfter(response.Header.Get("Retry-After-Ms"))/1000, retryAfter(response.Header.Get("Retry-After"))),
	}
}

// errorMessage finds the message in the shapes that model servers use, or else gives the body's start.
func errorMessage(body []byte) string {
	var nested struct {
		Error struct{ Message string }
	}
	var flat struct{ Error, Message, Detail string }
	// A body has one of the two shapes at most, so one decoding is bound to fail.
	_ = json.Unmarshal(body, &nested)
	_ = json.Unmarshal(body, &flat)
	start := strings.Join(strings.Fields(string(body[:min(len(body), 500)])), " ")
	return cmp.Or(nested.Error.Message, flat.Message, flat.Error, flat.Detail, start)
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxDuration.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
