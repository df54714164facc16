package egress

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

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
	s := screen{next: transport, key: spell(e.Key)}
	return &httputil.ReverseProxy{
		Rewrite:       e.rewrite,
		Transport:     s,
		FlushInterval: -1,
		ErrorLog:      quiet(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
			if _, screened := errors.AsType[screenError](err); screened || untrusted {
				refuse(w, fmt.Errorf("%s: %w", e.Origin(), err))
			} else {
				unreachable(w, e.Origin(), errors.New(s.key.redact(err.Error())))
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
	if e.Key != "" && e.Auth.Header != "" {
		out.Header.Set(e.Auth.Header, e.Auth.Prefix+e.Key)
	}
}
