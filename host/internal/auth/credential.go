package auth

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// Credential is the stored secret of an endpoint. It is safe for concurrent use.
type Credential struct {
	store    Store
	endpoint string
	opened   *record
	// held is nil until the first use, so that only a request makes the keyring ask to be unlocked.
	held atomic.Pointer[Secret]
}

// Token returns what a request should carry now.
func (c *Credential) Token(ctx context.Context) (string, error) {
	secret, err := c.current(ctx)
	if err == nil && c.renewable(secret) && secret.due() {
		secret, err = c.renew(ctx, secret)
	}
	return secret.Token, err
}

// Refresh replaces a token that the server has refused, and reports whether there is another to try.
func (c *Credential) Refresh(ctx context.Context) (bool, error) {
	secret, err := c.current(ctx)
	if err != nil || !c.renewable(secret) {
		return false, err
	}
	_, err = c.renew(ctx, secret)
	return err == nil, err
}

func (s Secret) due() bool { return !s.RenewAt.IsZero() && time.Now().After(s.RenewAt) }

func (c *Credential) renewable(s Secret) bool { return c.opened.OAuth != nil && s.RefreshToken != "" }

func (c *Credential) current(ctx context.Context) (Secret, error) {
	if c.held.Load() == nil {
		secret, err := c.store.secret(ctx, c.endpoint, c.opened)
		if err != nil {
			return Secret{}, err
		}
		c.held.CompareAndSwap(nil, &secret)
	}
	return *c.held.Load(), nil
}

// renew reads the store again under its lock. A refresh token may work only once,
// and another goroutine or process may already have spent the stale one.
func (c *Credential) renew(ctx context.Context, stale Secret) (Secret, error) {
	// Looking first leaves no lock file behind after a logout.
	if _, err := c.reread(); err != nil {
		return Secret{}, err
	}
	lock, err := c.store.lock(ctx, c.endpoint)
	if err != nil {
		return Secret{}, err
	}
	defer lock.Close()
	r, err := c.reread()
	if err != nil {
		return Secret{}, err
	}
	secret, err := c.store.secret(ctx, c.endpoint, r)
	if err != nil {
		return Secret{}, err
	}
	if r.OAuth != nil && secret.RefreshToken != "" && (secret.Token == stale.Token || secret.due()) {
		// To stop between spending the refresh token and saving the next would sign the user out.
		ctx := context.WithoutCancel(ctx)
		if secret, err = refresh(ctx, *r.OAuth, secret); err != nil {
			return Secret{}, fmt.Errorf("renewing the sign-in to %s: %w; if that lasts, %s", c.endpoint, err, loginAgain(c.endpoint))
		}
		if _, err := c.store.replace(ctx, c.endpoint, r, Login{Origin: r.Origin, OAuth: r.OAuth, Secret: secret}); err != nil {
			return Secret{}, err
		}
	}
	c.held.Store(&secret)
	return secret, nil
}

func (c *Credential) reread() (*record, error) {
	r, err := c.store.readFor(c.endpoint, c.opened.Origin)
	if r == nil && err == nil {
		err = fmt.Errorf("you have logged out of %s; %s", c.endpoint, loginAgain(c.endpoint))
	}
	return r, err
}
