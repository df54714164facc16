package providerkit

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/causyne/causyne/sdk"
)

// imageNote stands for an image that the server refused.
const imageNote = "[An image is left out here, because this model or its server does not accept it.]"

// ImageScreen keeps a conversation going past an image that a server refuses.
// An image stays in the conversation for good, so it would fail every later request too.
//
// It remembers images and not models, because one bad file says nothing of the next. The zero value is ready.
type ImageScreen struct {
	mu   sync.Mutex
	seen map[refusal]bool
}

// Attempt makes one request for a reply, as [sdk.Provider.Generate] does.
type Attempt func(ctx context.Context, request sdk.Request, show func(sdk.Delta)) (sdk.Reply, error)

// Generate makes an attempt. If that is refused before it shows anything, and
// images may be why, it makes another with notes in their place.
func (r *ImageScreen) Generate(ctx context.Context, request sdk.Request, show func(sdk.Delta), attempt Attempt) (sdk.Reply, error) {
	images := r.screen(request)
	for {
		begun := false
		reply, err := attempt(ctx, images.apply(), func(delta sdk.Delta) {
			begun = true
			show(delta)
		})
		if err == nil {
			r.add(images)
			return reply, nil
		}
		if begun || !mayBeAboutImages(err) || !images.withholdMore() {
			return reply, err
		}
	}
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
func (r *ImageScreen) screen(request sdk.Request) screening {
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
func (r *ImageScreen) add(s screening) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen = map[refusal]bool{}
	}
	for image := range s.digests {
		r.seen[refusal{s.request.Endpoint.Name, s.request.Model, image}] = true
	}
}

// apply gives a copy of the request with a note for each image that is withheld.
func (s screening) apply() sdk.Request {
	request := s.request
	if len(s.digests) == 0 {
		return request
	}
	request.Messages = slices.Clone(request.Messages)
	for i, message := range request.Messages {
		parts := slices.Clone(message.Parts)
		for j, part := range parts {
			parts[j] = s.applyTo(part)
		}
		request.Messages[i].Parts = parts
	}
	return request
}

func (s screening) applyTo(part sdk.Part) sdk.Part {
	withheld := func(image sdk.Image) bool { return s.digests[sha256.Sum256(image.Data)] }
	switch {
	case part.Image != nil && withheld(*part.Image):
		return sdk.Part{Text: imageNote}
	case part.Result != nil:
		result := *part.Result
		result.Images = slices.DeleteFunc(slices.Clone(result.Images), withheld)
		result.Text += strings.Repeat("\n"+imageNote, len(part.Result.Images)-len(result.Images))
		part.Result = &result
	}
	return part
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
