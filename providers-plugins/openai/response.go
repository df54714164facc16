package openai

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/tmaxmax/go-sse"

	"github.com/causyne/causyne/sdk"
)

// maxReplySize bounds what is kept of a reply, and any one event or body.
// A reply of 128,000 tokens takes about half a MiB.
const maxReplySize = 8 << 20

// readReply reads a successful response to its end. It goes by the body's
// first character, since servers ignore "stream" and mislabel what they send.
func readReply(response io.Reader, draft *draft) (sdk.Reply, error) {
	body := bufio.NewReader(response)
	first, err := firstCharacter(body)
	switch {
	case err != nil:
		err = interrupted(err)
	case first == '<':
		err = pageError(body)
	case first == '{', first == '[':
		err = readWhole(body, draft)
	default:
		err = readStream(body, draft)
	}
	if err != nil {
		return sdk.Reply{}, err
	}
	return draft.reply()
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

func readWhole(body io.Reader, draft *draft) error {
	text, err := io.ReadAll(io.LimitReader(body, maxReplySize+1))
	switch {
	case err != nil:
		return interrupted(err)
	case len(text) > maxReplySize:
		return tooLarge()
	case !json.Valid(text):
		return malformed(string(text))
	}
	var c chunk
	if json.Unmarshal(text, &c) != nil || len(c.Choices) == 0 {
		if problem := parseProblem(text); problem.Message != "" {
			return problem.failure()
		}
		return failure(sdk.ErrorOther, "the server's answer is no chat completion: %s; %s", excerpt(string(text)), checkURL)
	}
	draft.ended = true
	return draft.add(c)
}

func readStream(body io.Reader, draft *draft) error {
	// Some servers leave out the blank line that ends the last event.
	body = io.MultiReader(body, strings.NewReader("\n\n"))
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxReplySize}) {
		data := strings.TrimSpace(event.Data)
		var c chunk
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return tooLarge()
		case err != nil:
			return unlessFinished(draft, interrupted(err))
		case event.Type == "error":
			return parseProblem([]byte(data)).failure()
		case data == "[DONE]":
			draft.ended = true
			return nil
		case !strings.HasPrefix(data, "{"):
			// An empty event or a keep-alive. It is not shown, so it cannot hide a stall.
		case json.Unmarshal([]byte(data), &c) != nil:
			// To skip it would be to lose a piece of a text or of a call.
			return unlessFinished(draft, malformed(data))
		case c.Object == "error":
			return parseProblem([]byte(data)).failure()
		default:
			if err := draft.add(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// unlessFinished forgives a stream that breaks after the finish, where only the usage is lost.
func unlessFinished(draft *draft, err error) error {
	if draft.finish != "" {
		return nil
	}
	return err
}
