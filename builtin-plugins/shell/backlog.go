package shell

import (
	"sync"
	"unicode/utf8"
)

// maxBacklog is the most unread output that a job keeps.
const maxBacklog = 1 << 20

// backlog holds the newest of a job's unread output. A write never blocks, so
// a job that nobody reads keeps running. The zero value is empty.
type backlog struct {
	mu      sync.Mutex
	data    []byte
	dropped int64
	// written, if somebody waits on it, is closed by the next write.
	written chan struct{}
}

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	if excess := len(b.data) - maxBacklog; excess > 0 {
		for end := excess + utf8.UTFMax - 1; excess < end && !utf8.RuneStart(b.data[excess]); {
			excess++
		}
		b.data = b.data[excess:] // a later append frees the front
		b.dropped += int64(excess)
	}
	b.wake()
	return len(p), nil
}

func (b *backlog) wake() {
	if b.written != nil && wholeRunes(b.data) > 0 {
		close(b.written)
		b.written = nil
	}
}

// ready returns a channel that is closed once there is something to take.
func (b *backlog) ready() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.written == nil {
		b.written = make(chan struct{})
	}
	written := b.written
	b.wake()
	return written
}

// take removes the output, and says how many bytes before it were lost. Unless
// it is the last, a rune that is still being written stays for the next time.
func (b *backlog) take(last bool) (data []byte, dropped int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	end := len(b.data)
	if !last {
		end = wholeRunes(b.data)
	}
	data, dropped = b.data[:end], b.dropped
	b.data, b.dropped = append([]byte(nil), b.data[end:]...), 0
	return data, dropped
}

func (b *backlog) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.data)
}

// wholeRunes returns the length of data without an unfinished rune at its end.
func wholeRunes(data []byte) int {
	for i := max(0, len(data)-utf8.UTFMax+1); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
