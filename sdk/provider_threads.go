package sdk

import (
	"slices"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/causyne/causyne/sdk/pluginv1"
)

// maxThreads is more than the agents of one session that run at once.
const maxThreads = 12

// threads keeps the latest conversations, so that the host need only send what is new in one.
type threads struct {
	mu sync.Mutex
	// recent has the one that was last used at its end.
	recent []thread
}

type thread struct {
	id       uint64
	messages []Message
}

// messagesOf returns all of a request's messages, and keeps them for the next.
func (t *threads) messagesOf(request *pluginv1.GenerateRequest) ([]Message, error) {
	added := convert(request.GetMessages(), decodeMessage)
	if request.GetThread() == 0 {
		return added, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var kept []Message
	if i := slices.IndexFunc(t.recent, func(known thread) bool { return known.id == request.GetThread() }); i >= 0 {
		kept = t.recent[i].messages
		t.recent = slices.Delete(t.recent, i, i+1)
	}
	if request.GetKept() == 0 {
		kept = nil
	} else if int(request.GetKept()) != len(kept) {
		return nil, status.Error(codes.FailedPrecondition, "the thread's earlier messages are not here")
	}
	kept = append(kept, added...)
	t.recent = append(slices.Delete(t.recent, 0, max(0, len(t.recent)-maxThreads+1)), thread{request.GetThread(), kept})
	return slices.Clip(kept), nil
}
