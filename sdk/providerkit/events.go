package providerkit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/tmaxmax/go-sse"
)

// Past either bound, a provider gives up on a reply with [TooLarge].
const (
	// MaxReplySize bounds what is kept of a reply, and any one event or body.
	// A reply of 128,000 tokens takes about half a MiB.
	MaxReplySize = 8 << 20
	// MaxCalls bounds the tool calls in a reply.
	MaxCalls = 1024
)

// Event is a piece of a successful response.
type Event struct {
	// Data is a JSON object or, if Whole, any JSON. That of a stream may be [Malformed].
	Data []byte
	// Whole marks the only event of a response that was not streamed.
	Whole bool
	// Done marks "[DONE]", which is the last event and has no Data.
	Done bool
}

// Events reads a successful response. An error, such as an event named "error",
// is the last thing it yields. Whether the reply was finished when the events
// end is for the caller to judge; see [Interrupted].
//
// It goes by the body's first character, since servers ignore "stream" and mislabel what they send.
func Events(response io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		body := bufio.NewReader(response)
		first, err := firstCharacter(body)
		switch {
		case err != nil:
			yield(Event{}, Interrupted(err))
		case first == '<':
			yield(Event{}, pageError(body))
		case first == '{', first == '[':
			yield(readWhole(body))
		default:
			readStream(body, yield)
		}
	}
}

// firstCharacter skips space and a byte-order mark, and leaves what it finds unread.
func firstCharacter(body *bufio.Reader) (rune, error) {
	for {
		r, _, err := body.ReadRune()
		if err != nil {
			return 0, err
		}
		if !unicode.IsSpace(r) && r != '\uFEFF' {
			return r, body.UnreadRune()
		}
	}
}

func readWhole(body io.Reader) (Event, error) {
	text, err := io.ReadAll(io.LimitReader(body, MaxReplySize+1))
	switch {
	case err != nil:
		return Event{}, Interrupted(err)
	case len(text) > MaxReplySize:
		return Event{}, TooLarge()
	case !json.Valid(text):
		return Event{}, Malformed(text)
	}
	return Event{Data: text, Whole: true}, nil
}

func readStream(body io.Reader, yield func(Event, error) bool) {
	// Some servers leave out the blank line that ends the last event.
	body = io.MultiReader(body, strings.NewReader("\n\n"))
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: MaxReplySize}) {
		data := bytes.TrimSpace([]byte(event.Data))
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			yield(Event{}, TooLarge())
		case err != nil:
			yield(Event{}, Interrupted(err))
		case event.Type == "error":
			yield(Event{}, ParseProblem(data).Err())
		case string(data) == "[DONE]":
			yield(Event{Done: true}, nil)
		case !bytes.HasPrefix(data, []byte("{")):
			// An empty event or a keep-alive. It is not shown, so it cannot hide a stall.
			continue
		case yield(Event{Data: data}, nil):
			continue
		}
		return
	}
}
