package model

import (
	"context"
	"sync"
)

// Slots bounds the requests in flight: in all, at each endpoint, and to each model.
type Slots struct {
	// Max is the bound on all requests.
	Max int

	mu    sync.Mutex
	pools map[pool]chan struct{}
}

// pool is that of a model, or with no model that of an endpoint, or with neither that of all.
type pool struct{ endpoint, model string }

// take waits for a slot in each pool of the route, and returns what gives them
// back. The narrowest comes first, so that a request waiting for its model holds up no other.
func (s *Slots) take(ctx context.Context, r Route) (release func(), err error) {
	var held []chan struct{}
	release = func() {
		for _, slots := range held {
			<-slots
		}
	}
	for _, slots := range []chan struct{}{
		s.pool(pool{r.Name, r.Model}, r.Models[r.Model].MaxActive), s.pool(pool{r.Name, ""}, r.MaxActive), s.pool(pool{}, s.Max),
	} {
		if slots == nil {
			continue
		}
		select {
		case slots <- struct{}{}:
			held = append(held, slots)
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		}
	}
	return release, nil
}

// pool is nil where there is no bound.
func (s *Slots) pool(key pool, size int) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools == nil {
		s.pools = map[pool]chan struct{}{}
	}
	if s.pools[key] == nil && size > 0 {
		s.pools[key] = make(chan struct{}, size)
	}
	return s.pools[key]
}
