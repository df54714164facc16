package mcp

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/causyne/causyne/host/internal/auth"
	"github.com/causyne/causyne/host/internal/egress"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/pluginv1"
)

// remote leaves the headers, the token, and the address's password and query with the host's proxy.
func (b *builder) remote(plugin *manifest.Plugin, j *job) {
	address, _ := b.address() // the definition has been checked
	header := http.Header{}
	if user := address.User; user != nil {
		password, _ := user.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for name, value := range b.Headers {
		header.Set(name, b.withoutKey("the header "+name, b.expand(value, true)))
	}
	address.User, address.Fragment = nil, ""
	address.RawQuery = b.withoutKey("the query", b.expand(address.RawQuery, true))
	token := &token{home: b.planner.Home, name: b.Name, origin: b.Target()}
	plugin.Endpoint = &egress.Endpoint{
		URL: address, Header: header, Secrets: append(secretsIn(header), secretsIn(address.Query())...), OwnRedirects: true,
		Auth: sdk.Auth{Header: "Authorization", Prefix: "Bearer "}, Key: token.current, Refused: token.refused,
	}
	j.URL, j.ProxyHost, j.SSE = bare(address), pluginv1.EndpointHost, b.Kind() == "sse"
}

// secretsIn goes by names, since to cut a value such as a project's name out of the server's answers would
// damage them. It leaves off a scheme such as Bearer, because a server may quote only the rest.
func secretsIn(fields map[string][]string) (secrets []string) {
	for name, values := range fields {
		if mentions(name, []string{"auth", "key", "token", "secret", "pass", "cookie", "credential", "sig", "jwt"}) {
			for _, value := range values {
				secrets = append(secrets, value[strings.IndexByte(value, ' ')+1:])
			}
		}
	}
	return secrets
}

// bare is an address without its query.
func bare(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

// token is a server's sign-in. Without one, requests go as they are, and the server's refusal tells the user to log in.
type token struct {
	home, name, origin string

	mu         sync.Mutex
	credential *auth.Credential
	// renewed is the token that the last refusal led to. If that is refused too, another would be.
	renewed string
}

func (t *token) current() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.get()
}

func (t *token) get() string {
	if t.credential == nil {
		t.credential, _ = auth.Store{Home: t.home}.Open(auth.MCPAccount(t.name), t.origin)
	}
	if t.credential == nil {
		return ""
	}
	value, err := t.credential.Token(context.Background())
	if err != nil {
		t.credential = nil
	}
	return value
}

// refused readies a better token for the next request: one from a later sign-in, or else a renewed one.
func (t *token) refused(sent string, response *http.Response) {
	if scopes := wantedScopes(response); response.StatusCode == http.StatusForbidden && len(scopes) > 0 {
		_ = Grants{t.home}.addScopes(t.name, scopes) // then the user must name them at the sign-in
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.credential = nil
	if stored := t.get(); stored != "" && stored == sent && sent != t.renewed && response.StatusCode == http.StatusUnauthorized {
		if renewed, _ := t.credential.Refresh(context.Background()); renewed {
			t.renewed = t.get()
		}
	}
}

func wantedScopes(response *http.Response) (scopes []string) {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a bad one asks for nothing
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			scopes = append(scopes, strings.Fields(challenge.Params["scope"])...)
		}
	}
	return scopes
}
