package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
)

const (
	maxRedirects = 10
	userAgent    = "Mozilla/5.0 (compatible; Causyne)"
	acceptPages  = "text/markdown, text/html;q=0.9, */*;q=0.8"
)

// request is what the model wants sent.
type request struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty" jsonschema:"GET by default"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

func (r request) method() string { return strings.ToUpper(cmp.Or(r.Method, http.MethodGet)) }

// build checks the request, and gives it the default headers, under the caller's own.
func (r request) build(ctx context.Context, defaults http.Header) (*http.Request, error) {
	address, err := sdk.ParseWebURL(r.URL)
	if err != nil {
		return nil, err
	}
	switch method := r.method(); {
	case !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, method):
		return nil, fmt.Errorf("%.20q is not one of GET, HEAD, POST, PUT, PATCH, DELETE and OPTIONS", r.Method)
	case r.Body != "" && (method == http.MethodGet || method == http.MethodHead):
		return nil, fmt.Errorf(`a %s request has no body; set "method" to POST, or drop the body`, method)
	}
	built, err := http.NewRequestWithContext(ctx, r.method(), address.String(), strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	built.Header = defaults.Clone()
	if json.Valid([]byte(r.Body)) {
		built.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		switch name = http.CanonicalHeaderKey(name); name {
		case "Host", "Upgrade", "Proxy-Authorization":
			return nil, fmt.Errorf("the header %s cannot be set; drop it", name)
		case "Accept-Encoding", "Connection", "Content-Length", "Transfer-Encoding", "Expect":
			// Copied from a browser's request, as a rule. The transport sets its own.
		default:
			built.Header.Set(name, value)
		}
	}
	return built, nil
}

// send follows redirects, and returns the last server's response, whatever its status.
func (w *web) send(ctx context.Context, r request, defaults http.Header) (*http.Response, error) {
	defaults.Set("User-Agent", userAgent)
	built, err := r.build(ctx, defaults)
	if err != nil {
		return nil, err
	}
	// Some sites set a cookie and redirect to see it. The jar ends with the call.
	jar, _ := cookiejar.New(nil) // it has no error to give
	client := &http.Client{Transport: w.transport, Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		return checkRedirect(next, via, defaults)
	}}
	response, err := client.Do(built)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("%s did not answer", built.URL.Host)
		}
		return nil, failure.Err
	}
	if err := sdk.EgressErrorOf(response); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

// checkRedirect keeps what the caller sent to one origin from reaching another.
func checkRedirect(next *http.Request, via []*http.Request, defaults http.Header) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("gave up after %d redirects, the last to %.200s; the site may be in a loop", maxRedirects, next.URL.Redacted())
	}
	if err := sdk.CheckWebURL(next.URL); err != nil {
		return fmt.Errorf("the redirect from %s was not followed: %w", via[len(via)-1].URL.Host, err)
	}
	foreign := func(r *http.Request) bool { return origin(r.URL) != origin(via[0].URL) }
	if !foreign(next) && !slices.ContainsFunc(via, foreign) {
		return nil
	}
	if next.Method != http.MethodGet && next.Method != http.MethodHead {
		return fmt.Errorf("the server redirects this %s to another origin, %.200s; it was not sent there, so call again with that URL if it should be", next.Method, next.URL)
	}
	next.Header = defaults.Clone()
	return nil
}

func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + " " + strings.ToLower(u.Hostname()) + " " + port
}

// status is a response's status without the server's own words for it.
func status(response *http.Response) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
}
