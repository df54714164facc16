package browser

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/mxschmitt/playwright-go"
)

// patience is how long a page, and then the browser, may take over something that needs no time.
const patience = 5 * time.Second

var (
	errHung        = errors.New("the page does not respond, so its tab was closed")
	errInterrupted = errors.New("the action was stopped, and its tab was closed")
	errLost        = errors.New("the browser has ended; the next call starts it afresh")
)

// guard runs work that waits up to timeout by itself. If that was because the page hangs, its tab is closed.
func (b *browser) guard(ctx context.Context, timeout time.Duration, work func() error) error {
	err := b.within(ctx, timeout+patience, work)
	if page := b.tabs.currentPage(); page != nil && errors.Is(err, playwright.ErrTimeout) {
		return errors.Join(b.within(ctx, patience, func() error {
			_, _ = page.Evaluate("0") // only that it returns matters
			return nil
		}), err)
	}
	if errors.Is(err, playwright.ErrTargetClosed) && !b.alive(ctx) {
		return errLost
	}
	return err
}

// within ends work at the limit, or with ctx. Playwright's calls take no context, and many no
// timeout, but all fail once their target is gone: so it closes the tab, and failing that the browser.
func (b *browser) within(ctx context.Context, limit time.Duration, work func() error) error {
	done, verdict := make(chan struct{}), make(chan error, 1)
	go func() {
		select {
		case <-done:
			verdict <- nil
		case <-ctx.Done():
			verdict <- b.abort(done, errInterrupted)
		case <-time.After(limit):
			verdict <- b.abort(done, errHung)
		}
	}()
	err := func() error {
		defer close(done)
		return work()
	}()
	if aborted := <-verdict; aborted != nil {
		return aborted
	}
	return err
}

// abort returns why, unless it took more than closing the tab.
func (b *browser) abort(done <-chan struct{}, why error) error {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		if page := b.tabs.currentPage(); page != nil {
			_ = b.tabs.close(page) // if it fails, the work does not end either
		}
		<-done
	}()
	select {
	case <-closed:
		return why
	case <-time.After(patience):
		b.kill()
		return errLost
	}
}

// alive asks the browser itself, since no event tells of a driver that was killed.
func (b *browser) alive(ctx context.Context) bool {
	return b.within(context.WithoutCancel(ctx), defaultTimeout, func() error {
		_, err := b.profile.Cookies("http://nowhere.invalid")
		return err
	}) == nil
}

// kill ends the driver. The browser ends when its pipe from the driver closes.
func (b *browser) kill() {
	b.killed.Do(func() {
		if process, err := os.FindProcess(b.driver.Pid()); err == nil {
			_ = process.Kill() // it may have ended by itself
		}
	})
}
