package egress

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/transform"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// Endpoint is the one server that a provider plugin reaches. The user named it,
// so it need not be public.
type Endpoint struct {
	URL  *url.URL
	Auth sdk.Auth
	// Key is added to each request, and removed from each response. It may be empty.
	Key string
}

// PluginURL is the endpoint's address as its plugin uses it.
func (e *Endpoint) PluginURL() string {
	return "http://" + pluginv1.EndpointHost + strings.TrimRight(e.URL.EscapedPath(), "/")
}

// Origin is the endpoint's scheme and host.
func (e *Endpoint) Origin() string { return e.URL.Scheme + "://" + e.URL.Host }

func (n Network) endpointTransport() *http.Transport {
	return &http.Transport{
		Proxy:               n.Upstream,
		DialContext:         n.Dial,
		TLSClientConfig:     n.TLS.Clone(),
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout:     90 * time.Second,
	}
}

func (e *Endpoint) handler(transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:        e.rewrite,
		Transport:      transport,
		ModifyResponse: e.screen,
		FlushInterval:  -1,
		ErrorLog:       quiet(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
			if _, screened := errors.AsType[screenError](err); screened || untrusted {
				refuse(w, fmt.Errorf("%s: %w", e.Origin(), err))
			} else if !errors.Is(err, context.Canceled) {
				unreachable(w, e.Origin(), errors.New(e.redact(err.Error())))
			}
		},
	}
}

func (e *Endpoint) rewrite(r *httputil.ProxyRequest) {
	out := r.Out
	out.URL.Scheme, out.URL.Host, out.Host = e.URL.Scheme, e.URL.Host, ""
	out.URL.RawQuery = strings.Trim(e.URL.RawQuery+"&"+out.URL.RawQuery, "&")
	// The response must arrive as text that the key can be found in.
	for _, header := range []string{"Accept-Encoding", "Range", "Connection", "Upgrade"} {
		out.Header.Del(header)
	}
	if e.Key != "" {
		out.Header.Set(e.Auth.Header, e.Auth.Prefix+e.Key)
	}
}

// screenError is a response that the plugin must not get.
type screenError string

func (e screenError) Error() string { return string(e) }

// screen keeps the key from the plugin, since servers quote it in their errors.
func (e *Endpoint) screen(response *http.Response) error {
	if location := response.Header.Get("Location"); location != "" && response.StatusCode/100 == 3 {
		return screenError(fmt.Sprintf("it redirects to %s, and a key follows no redirect: set the endpoint's url to the right address", e.redact(location)))
	}
	response.Header.Del(pluginv1.EgressErrorHeader)
	if !e.secret() {
		return nil
	}
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = e.redact(value)
		}
	}
	response.Header.Del("Content-Length")
	response.ContentLength = -1
	response.Body = struct {
		io.Reader
		io.Closer
	}{transform.NewReader(response.Body, redactor{key: []byte(e.Key)}), response.Body}
	return nil
}

// secret tells a key from the placeholders that local servers take, such as
// "ollama": cutting those out would damage the model's words.
func (e *Endpoint) secret() bool { return len(e.Key) >= 12 }

const redacted = "[key removed]"

func (e *Endpoint) redact(text string) string {
	if !e.secret() {
		return text
	}
	return strings.ReplaceAll(text, e.Key, redacted)
}

// redactor removes a key from a stream. It holds back only bytes that may begin the key.
type redactor struct {
	transform.NopResetter
	key []byte
}

func (r redactor) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		out, size := rest[:1], 1
		switch {
		case bytes.HasPrefix(rest, r.key):
			out, size = []byte(redacted), len(r.key)
		case !atEOF && bytes.HasPrefix(r.key, rest):
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < len(out) {
			return written, read, transform.ErrShortDst
		}
		written += copy(dst[written:], out)
		read += size
	}
	return written, read, nil
}
