package auth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"
)

// visit does what a browser would, and returns the last status.
func visit(page string) int {
	response := must(http.Get(page)) //nolint:bodyclose // closed below, which must hides
	defer response.Body.Close()
	must(io.ReadAll(response.Body))
	return response.StatusCode
}

// signedIn stores a sign-in whose token has expired.
func signedIn(t *testing.T, store Store, a *authority) {
	secret := a.issue()
	secret.RenewAt = time.Now().Add(-time.Hour)
	must(store.Save(t.Context(), "vendor", Login{Origin: origin, OAuth: &a.OAuth, Secret: secret}))
}

func TestABrowserSignInIgnoresAnswersWithoutItsState(t *testing.T) {
	var back string
	secret, err := SignInWithBrowser(t.Context(), newAuthority(t).OAuth, func(page string) {
		back = must(url.Parse(page)).Query().Get("redirect_uri")
		for _, query := range []string{"?code=other&state=other", "?code=other", "?error=access_denied"} {
			if status := visit(back + query); status != http.StatusBadRequest {
				t.Errorf("%s got %d", query, status)
			}
		}
		visit(page)
	})
	if left := time.Until(secret.RenewAt); err != nil || secret.Token != "access-1" || secret.RefreshToken != "refresh-1" || left < 50*time.Minute || left > 59*time.Minute {
		t.Errorf("got %+v, %v", secret, err)
	}
}

func TestADeviceSignInWaitsForTheUser(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.pending = 1
	var shown string
	secret, err := SignInWithDevice(t.Context(), a.OAuth, func(page, code string) { shown = page + " " + code })
	if err != nil || secret.Token != "access-1" || shown != "https://vendor.test/code ABCD" {
		t.Errorf("showed %q, and got %+v, %v", shown, secret, err)
	}
}

func TestADeniedSignInSaysSo(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.denies = true
	_, err := SignInWithBrowser(t.Context(), a.OAuth, func(page string) { visit(page) })
	wantError(t, err, "access_denied")
	_, err = SignInWithDevice(t.Context(), a.OAuth, func(string, string) {})
	wantError(t, err, "access_denied")
}

func TestASignInCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := SignInWithBrowser(ctx, newAuthority(t).OAuth, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyHTTPSAndTheLoopbackAreConfidential(t *testing.T) {
	for address, want := range map[string]bool{
		"https://vendor.test": true, "http://127.0.0.1:1": true, "http://[::1]": true, "http://LocalHost": true,
		"http://vendor.test": false, "http://localhost.vendor.test": false, "ftp://127.0.0.1": false, "https:path": false,
	} {
		if Confidential(must(url.Parse(address))) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
	server := newAuthority(t).OAuth
	server.RevocationURL = "http://vendor.test/revoke"
	ctx, cancel := context.WithCancel(t.Context())
	_, err := SignInWithBrowser(ctx, server, func(string) { cancel() })
	wantError(t, err, "neither https")
}

func TestManyUsersOfAnExpiredTokenRefreshItOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, store Store) {
		a := newAuthority(t)
		signedIn(t, store, a)
		var users sync.WaitGroup
		for range 3 {
			credential := must(store.Open("vendor", origin)) // as another process would
			for range 3 {
				users.Go(func() {
					if token, err := credential.Token(t.Context()); token != "access-2" {
						t.Errorf("got %q, %v", token, err)
					}
				})
			}
		}
		users.Wait()
	})
}

func TestARefusedTokenIsReplacedByANewerOneOrElseRefreshed(t *testing.T) {
	for _, neverRotates := range []bool{false, true} {
		a, store := newAuthority(t), fileStore(t)
		a.neverRotates = neverRotates
		signedIn(t, store, a)
		first, second := must(store.Open("vendor", origin)), must(store.Open("vendor", origin))
		must(first.Token(t.Context()))
		must(second.Token(t.Context()))
		for i, step := range []struct {
			*Credential
			want string
		}{{first, "access-3"}, {second, "access-3"}, {second, "access-4"}} {
			if again, err := step.Refresh(t.Context()); !again || must(step.Token(t.Context())) != step.want {
				t.Errorf("step %d: got %t, %v; want %s", i, again, err, step.want)
			}
		}
	}
}

func TestASpentRefreshTokenAsksForALogin(t *testing.T) {
	a, store := newAuthority(t), fileStore(t)
	signedIn(t, store, a)
	clear(a.live)
	_, err := must(store.Open("vendor", origin)).Token(t.Context())
	wantError(t, err, "invalid_grant", "causyne login vendor")
}

func TestNoTokenFollowsARedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	a, store := newAuthority(t), fileStore(t)
	a.TokenURL, a.RevocationURL = moved.URL, moved.URL
	signedIn(t, store, a)
	_, err := must(store.Open("vendor", origin)).Token(t.Context())
	wantError(t, err, "redirect")
	if removal := must(store.Remove(t.Context(), "vendor")); len(removal.Warnings) != 1 {
		t.Errorf("got %+v, and no warning that the sign-in still holds", removal)
	}
	wantNoTrace(t, store)
}

func TestRemovalRevokesAndARunningProcessCannotUndoIt(t *testing.T) {
	eachStore(t, func(t *testing.T, store Store) {
		a := newAuthority(t)
		signedIn(t, store, a)
		running := must(store.Open("vendor", origin))
		must(running.Token(t.Context()))
		must(store.Remove(t.Context(), "vendor"))
		if a.live["access-2"] || a.live["refresh-2"] {
			t.Errorf("still live: %v", a.live)
		}
		_, err := running.Refresh(t.Context())
		wantError(t, err, "logged out")
		wantNoTrace(t, store)
	})
}
