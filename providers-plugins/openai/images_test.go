package openai_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/causyne/causyne/sdk"
)

var (
	cat = sdk.Image{MediaType: "image/png", Data: []byte("cat")}
	dog = sdk.Image{MediaType: "image/jpeg", Data: []byte("dog")}
)

const (
	catPart = `{"type":"image_url","image_url":{"url":"data:image/png;base64,Y2F0"}}`
	dogPart = `{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,ZG9n"}}`
	note    = "[An image is left out here, because this model or its server does not accept it.]"
)

// album has a cat from the user, and then a dog from the first of two calls.
func album() sdk.Request {
	return sdk.Request{Messages: []sdk.Message{
		{Role: sdk.RoleUser, Parts: []sdk.Part{{Text: "like this"}, {Image: &cat}}},
		assistant(call("a", "read", "{}"), call("b", "read", "{}")),
		result("a", "dog.jpg", dog),
		result("b", "text"),
	}}
}

// refusing gives the refusal to requests that hold the text.
func refusing(text string, refusal answer) answer {
	return func(w http.ResponseWriter, r received) {
		if bytes.Contains(r.body, []byte(text)) {
			refusal(w, r)
		} else {
			sayOK(w, r)
		}
	}
}

// imagesSent makes a request that must succeed, and names the images in each try.
func imagesSent(s *server, request sdk.Request) []string {
	s.t.Helper()
	if _, err := s.generate(request); err != nil {
		s.t.Fatal(err)
	}
	var tries []string
	for _, r := range s.received() {
		var names string
		if bytes.Contains(r.body, []byte(catPart)) {
			names += "cat"
		}
		if bytes.Contains(r.body, []byte(dogPart)) {
			names += "dog"
		}
		tries = append(tries, names)
	}
	return tries
}

func TestAToolsImagesFollowAllTheResults(t *testing.T) {
	got, _ := serve(t, sayOK).exchange(album())
	wantMessages(t, got.messages[:1], `{"role":"user","content":[{"type":"text","text":"like this"},`+catPart+`]}`)
	wantMessages(t, got.messages[2:],
		`{"role":"tool","tool_call_id":"a","content":"dog.jpg"}`,
		`{"role":"tool","tool_call_id":"b","content":"text"}`,
		`{"role":"user","content":[{"type":"text","text":"Output of the tool read (call a):"},`+dogPart+`]}`,
	)
}

func TestAServerThatTakesNoImagesGetsNotes(t *testing.T) {
	for name, refusal := range map[string]answer{
		"a 400":       respond(400, `{"error":{"message":"content must be a string"}}`),
		"a 404":       respond(404, `{"error":{"code":404,"message":"no endpoint takes this input"}}`),
		"a 500":       respond(500, `{"error":{"code":500,"message":"image input is not supported"}}`),
		"in a stream": stream(`{"error":{"code":400,"message":"not a multimodal model"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, refusing(`"content":[`, refusal))
			wantEqual(t, []string{"catdog", "cat", ""}, imagesSent(s, album()))

			got, _ := s.exchange(album())
			wantMessages(t, got.messages[:1], `{"role":"user","content":"like this\n\n`+note+`"}`)
			wantMessages(t, got.messages[2:],
				`{"role":"tool","tool_call_id":"a","content":"dog.jpg\n`+note+`"}`,
				`{"role":"tool","tool_call_id":"b","content":"text"}`,
			)
		})
	}
}

func TestOneBadImageCostsNoOtherImageOrModel(t *testing.T) {
	s := serve(t, refusing(dogPart, respond(400, `{"error":"cannot decode"}`)))
	request := album()
	wantEqual(t, []string{"catdog", "cat"}, imagesSent(s, request))
	wantEqual(t, []string{"cat"}, imagesSent(s, request))
	request.Model = "another"
	wantEqual(t, []string{"catdog", "cat"}, imagesSent(s, request))
}

func TestImagesAreNotBlamedForOtherFailures(t *testing.T) {
	for name, test := range map[string]struct {
		answer answer
		kind   sdk.ErrorKind
		tries  int
	}{
		"an outage":             {respond(503, "down"), sdk.ErrorServer, 1},
		"too long":              {respond(400, `{"error":"over the context length, with images"}`), sdk.ErrorTooLong, 1},
		"after text was shown":  {stream(text("a"), `{"error":{"code":400,"message":"image"}}`), sdk.ErrorBadRequest, 1},
		"a request that is bad": {respond(400, "bad top_p"), sdk.ErrorBadRequest, 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, refusing("top_p", test.answer))
			request := album()
			request.Endpoint.Options = []byte(`{"body":{"top_p":9}}`)
			_, err := s.generate(request)
			wantFailure(t, err, test.kind, "")
			wantEqual(t, test.tries, len(s.received()))
			wantEqual(t, []string{"catdog"}, imagesSent(s, album()))
		})
	}
}
