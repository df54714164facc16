package providerkit

import (
	"context"
	"errors"
	"sync"

	"github.com/causyne/causyne/sdk"
)

// EffortLadder finds the nearest effort that a model has, for vendors whose
// levels differ by model and are listed nowhere. The zero value is ready.
type EffortLadder struct {
	mu    sync.Mutex
	taken map[wish]sdk.Effort
}

type wish struct {
	endpoint, model string
	effort          sdk.Effort
}

// Generate makes an attempt. While the effort is refused, it makes another with
// the next level towards medium, and at last with none. It remembers what was taken.
func (l *EffortLadder) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta), attempt Attempt) (sdk.Reply, error) {
	wanted := wish{request.Endpoint.Name, request.Model, request.Effort}
	for request.Effort = l.start(wanted); ; request.Effort = towardsMedium(request.Effort) {
		reply, err := attempt(ctx, request, show)
		if err == nil {
			l.remember(wanted, request.Effort)
		}
		if request.Effort == "" || !RefusedFor(err, "effort", "thinking", "think value", "unsupported value: '"+string(request.Effort)) {
			return reply, err
		}
	}
}

func (l *EffortLadder) start(wanted wish) sdk.Effort {
	l.mu.Lock()
	defer l.mu.Unlock()
	if effort, ok := l.taken[wanted]; ok {
		return effort
	}
	return wanted.effort
}

func (l *EffortLadder) remember(wanted wish, taken sdk.Effort) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taken == nil {
		l.taken = map[wish]sdk.Effort{}
	}
	l.taken[wanted] = taken
}

func towardsMedium(effort sdk.Effort) sdk.Effort {
	return map[sdk.Effort]sdk.Effort{
		sdk.EffortNone: sdk.EffortMinimal, sdk.EffortMinimal: sdk.EffortLow, sdk.EffortLow: sdk.EffortMedium,
		sdk.EffortMax: sdk.EffortXHigh, sdk.EffortXHigh: sdk.EffortHigh, sdk.EffortHigh: sdk.EffortMedium,
	}[effort]
}

// RefusedFor reports whether an error is a bad request that mentions any of the lower-case phrases.
func RefusedFor(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	return ok && failure.Kind == sdk.ErrorBadRequest && mentions(failure.Message, phrases...)
}
