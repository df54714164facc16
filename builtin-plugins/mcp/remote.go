package mcp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// maxRefusal is how much of the host's reason goes into an error, in bytes.
const maxRefusal = 500

// refusalError is an answer that no other manner of connecting would change.
type refusalError struct{ error }

func (e refusalError) Unwrap() error { return e.error }

func remoteTransport(setup *sdk.Setup, j job, sse bool) (protocol.Transport, error) {
	origin, err := url.Parse(j.URL)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: relay{next: setup.HTTPClient().Transport, origin: origin, job: j, sse: sse}}
	if sse {
		return &protocol.SSEClientTransport{Endpoint: j.URL, HTTPClient: client}, nil
	}
	return &protocol.StreamableClientTransport{Endpoint: j.URL, HTTPClient: client}, nil
}

// relay sends the requests for the server's origin through the host, which adds the credentials and speaks TLS.
type relay struct {
	next   http.RoundTripper
	origin *url.URL
	job    job
	sse    bool
}

func (r relay) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != r.origin.Scheme || !strings.EqualFold(request.URL.Host, r.origin.Host) {
		return nil, refusalError{fmt.Errorf("the server sends us on to %s://%s, and only its own origin was granted", request.URL.Scheme, request.URL.Host)}
	}
	out := request.Clone(request.Context())
	out.URL.Scheme, out.URL.Host, out.Host = "http", r.job.ProxyHost, ""
	// Where the server repeats its key in an address, the host has cut it out, and adds it again.
	pairs := strings.Split(out.URL.RawQuery, "&")
	out.URL.RawQuery = strings.Join(slices.DeleteFunc(pairs, func(pair string) bool { return strings.Contains(pair, "[key removed]") }), "&")
	if request.Method == http.MethodGet && !r.sse && request.Header.Get("Last-Event-ID") == "" {
		return listen(r.send, out)
	}
	response, err := r.send(out)
	// The library bounds each event of a stream, but reads any other body whole, as it does that of a failure.
	if err == nil && (response.StatusCode >= http.StatusMultipleChoices || !isStream(response)) {
		response.Body = boundedBody{http.MaxBytesReader(nil, response.Body, protocol.DefaultMaxLineLength)}
	}
	// Streamable HTTP has its own ways with a stream that cannot be opened.
	if err != nil || request.Method != http.MethodPost && !r.sse {
		return response, err
	}
	if err := r.refusalIn(response); err != nil {
		_ = response.Body.Close()
		return nil, refusalError{err}
	}
	return response, nil
}

func isStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}

// boundedBody words the error of an [http.MaxBytesReader], which speaks of a request.
type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		err = errOversize
	}
	return n, err
}

func (r relay) send(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	// By now the host has renewed the token, if it could.
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		return r.repeat(request, response)
	}
	return response, err
}

func (r relay) repeat(request *http.Request, refused *http.Response) (_ *http.Response, err error) {
	_ = refused.Body.Close()
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return r.next.RoundTrip(request)
}

func (r relay) refusalIn(response *http.Response) error {
	switch {
	case sdk.FromHost(response):
		reason, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // a part of it still helps
		return errors.New(strings.TrimSpace(string(reason)))
	case response.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w (HTTP 401); run `causyne mcp login %s`", sdk.ErrSignIn, r.job.Name)
	case response.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(response.Header.Values("WWW-Authenticate"), " "), "insufficient_scope"):
		return fmt.Errorf("%w, with a wider scope (HTTP 403); run `causyne mcp login %s`", sdk.ErrSignIn, r.job.Name)
	}
	return nil
}
