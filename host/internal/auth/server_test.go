package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"github.com/causyne/causyne/sdk"
)

// authority is an authorization server as strict as real ones: codes and
// refresh tokens work once, and PKCE, the client and the redirect must match.
type authority struct {
	sdk.OAuth
	mu sync.Mutex
	// grants holds the request behind each code that is not spent.
	grants map[string]url.Values
	// live holds the tokens that work.
	live   map[string]bool
	issued int
	// pending is how many polls of a device come before the user's answer.
	pending              int
	denies, neverRotates bool
}

func newAuthority(t *testing.T) *authority {
	a := &authority{grants: map[string]url.Values{}, live: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /authorize", a.authorize)
	mux.HandleFunc("POST /token", a.token)
	mux.HandleFunc("POST /device", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"device_code":"device","user_code":"ABCD","verification_uri":"https://vendor.test/code","interval":1,"expires_in":600}`)
	})
	mux.HandleFunc("POST /revoke", func(_ http.ResponseWriter, r *http.Request) { delete(a.live, r.PostFormValue("token")) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("client_id") != "client" || r.Header.Get("Authorization") != "" {
			reject(w, "invalid_client")
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	a.OAuth = sdk.OAuth{
		ClientID: "client", Scopes: []string{"chat", "offline"}, AuthorizationURL: server.URL + "/authorize",
		DeviceURL: server.URL + "/device", TokenURL: server.URL + "/token", RevocationURL: server.URL + "/revoke",
	}
	return a
}

func reject(w http.ResponseWriter, code string) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, `{"error":%q}`, code)
}

func (a *authority) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	back, err := url.Parse(q.Get("redirect_uri"))
	if err != nil || back.Hostname() != "127.0.0.1" || q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || q.Get("scope") != "chat offline" {
		reject(w, "invalid_request")
		return
	}
	code := rand.Text()
	a.grants[code] = q
	answer := url.Values{"state": {q.Get("state")}, "code": {code}}
	if a.denies {
		answer = url.Values{"state": {q.Get("state")}, "error": {"access_denied"}}
	}
	back.RawQuery = answer.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

func (a *authority) token(w http.ResponseWriter, r *http.Request) {
	form, valid := r.PostForm, false
	switch form.Get("grant_type") {
	case "authorization_code":
		grant, sum := a.grants[form.Get("code")], sha256.Sum256([]byte(form.Get("code_verifier")))
		delete(a.grants, form.Get("code"))
		valid = grant.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(sum[:]) && grant.Get("redirect_uri") == form.Get("redirect_uri")
	case "refresh_token":
		valid = a.live[form.Get("refresh_token")]
		if !a.neverRotates {
			delete(a.live, form.Get("refresh_token"))
		}
	case "urn:ietf:params:oauth:grant-type:device_code":
		if a.pending--; a.pending >= 0 {
			reject(w, "authorization_pending")
			return
		}
		valid = form.Get("device_code") == "device"
	}
	switch {
	case a.denies:
		reject(w, "access_denied")
	case !valid:
		reject(w, "invalid_grant")
	case a.neverRotates:
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer"}`, a.issue().Token)
	default:
		secret := a.issue()
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":3600}`, secret.Token, secret.RefreshToken)
	}
}

func (a *authority) issue() Secret {
	a.issued++
	secret := Secret{Token: fmt.Sprint("access-", a.issued), RefreshToken: fmt.Sprint("refresh-", a.issued)}
	a.live[secret.Token], a.live[secret.RefreshToken] = true, true
	return secret
}
