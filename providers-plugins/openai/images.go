package openai

import (
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/causyne/causyne/sdk"
)

// refusedImages remembers which images each model refused, so that later
// requests do not fail first. It holds images and not models, because one bad
// file says nothing of the next. The zero value is ready.
type refusedImages struct {
	mu   sync.Mutex
	seen map[refusal]bool
}

type refusal struct {
	endpoint, model string
	image           digest
}

type digest [sha256.Size]byte

// screening decides which of one request's images are sent.
type screening struct {
	request sdk.Request
	digests map[digest]bool // of the images that are withheld
}

// screen begins by withholding what the request's model refused before.
func (r *refusedImages) screen(request sdk.Request) screening {
	s := screening{request: request, digests: map[digest]bool{}}
	r.mu.Lock()
	defer r.mu.Unlock()
	for refusal := range r.seen {
		if refusal.endpoint == request.Endpoint.Name && refusal.model == request.Model {
			s.digests[refusal.image] = true
		}
	}
	return s
}

// add records what was withheld from a request that then succeeded.
func (r *refusedImages) add(s screening) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen = map[refusal]bool{}
	}
	for image := range s.digests {
		r.seen[refusal{s.request.Endpoint.Name, s.request.Model, image}] = true
	}
}

func (s screening) withheld(image sdk.Image) bool {
	return len(s.digests) > 0 && s.digests[sha256.Sum256(image.Data)]
}

// withholdMore withholds the images since the model's last reply, which are the
// likely cause of a refusal, or else all. It reports whether any were left to withhold.
func (s screening) withholdMore() bool {
	messages := s.request.Messages
	news := len(messages)
	for news > 0 && messages[news-1].Role != sdk.RoleAssistant {
		news--
	}
	return s.withhold(messages[news:]) || s.withhold(messages[:news])
}

func (s screening) withhold(messages []sdk.Message) bool {
	before := len(s.digests)
	for _, message := range messages {
		for _, part := range message.Parts {
			for _, image := range imagesOf(part) {
				s.digests[sha256.Sum256(image.Data)] = true
			}
		}
	}
	return len(s.digests) > before
}

func imagesOf(part sdk.Part) []sdk.Image {
	switch {
	case part.Image != nil:
		return []sdk.Image{*part.Image}
	case part.Result != nil:
		return part.Result.Images
	}
	return nil
}

// mayBeAboutImages takes any bad request, since a server that knows no images
// only says that content must be a string. llama.cpp refuses them with a 500.
func mayBeAboutImages(err error) bool {
	failure, ok := errors.AsType[*sdk.ProviderError](err)
	return ok && (failure.Kind == sdk.ErrorBadRequest ||
		failure.Kind == sdk.ErrorServer && mentions(failure.Message, "image", "multimodal"))
}
