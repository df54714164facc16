package mcp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// calls leads a server's progress and questions to the calls that they are about.
type calls struct {
	mu      sync.Mutex
	count   int
	running []*runningCall
}

type runningCall struct {
	*sdk.Call
	ctx   context.Context
	token string
	// users counts those that have borrowed the call. It must outlast them.
	users sync.WaitGroup
}

type callKey struct{}

// begin returns the context and the progress token for a call's request.
func (c *calls) begin(ctx context.Context, call *sdk.Call) (_ context.Context, token string, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	r := &runningCall{Call: call, ctx: ctx, token: strconv.Itoa(c.count)}
	c.running = append(c.running, r)
	return context.WithValue(ctx, callKey{}, r), r.token, func() {
		c.mu.Lock()
		c.running = slices.DeleteFunc(c.running, func(other *runningCall) bool { return other == r })
		c.mu.Unlock()
		cancel()
		r.users.Wait()
	}
}

// borrow returns the latest call that matches, or nil. The borrower marks it done.
func (c *calls) borrow(matches func(*runningCall) bool) *runningCall {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range slices.Backward(c.running) {
		if matches(r) {
			r.users.Add(1)
			return r
		}
	}
	return nil
}

func (c *calls) progress(_ context.Context, request *protocol.ProgressNotificationClientRequest) {
	news := request.Params
	r := c.borrow(func(r *runningCall) bool { return r.token == fmt.Sprint(news.ProgressToken) })
	if r == nil {
		return
	}
	defer r.users.Done()
	amount := fmt.Sprintf("%g", news.Progress)
	if news.Total > 0 {
		amount += fmt.Sprintf("/%g", news.Total)
	}
	r.Progress(strings.TrimSpace(amount + " " + news.Message))
}

// elicit asks through the call that caused the question. Before 2026 the protocol does not say which that is, so the latest stands in.
func (c *calls) elicit(ctx context.Context, request *protocol.ElicitRequest) (*protocol.ElicitResult, error) {
	cause, _ := ctx.Value(callKey{}).(*runningCall)
	r := c.borrow(func(r *runningCall) bool { return cause == nil || r == cause })
	if r == nil {
		return &protocol.ElicitResult{Action: "cancel"}, nil
	}
	defer r.users.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	return elicit(request.Params, func(question string, choices ...string) (string, error) { return r.Ask(ctx, question, choices...) })
}
