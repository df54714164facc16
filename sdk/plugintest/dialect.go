package plugintest

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/causyne/causyne/sdk"
)

// Dialect is a vendor's side of a protocol: a translation between its wire
// format and neutral terms. [Imitate] makes a server of it. A dialect keeps no
// state, takes any key, and shares no types with the provider that it tests.
type Dialect interface {
	// Hear reads a request for a reply. It fails for all that the real API refuses, a wrong path included.
	Hear(r *http.Request, body []byte) (Heard, error)
	// Say gives a reply's stream: the events of its content, and those that finish it.
	// It splits texts and arguments (see [Halves]), and signs reasoning (see [Sign]).
	// Under [sdk.StopLength], the last call's arguments may be cut, and so not JSON.
	Say(heard Heard, reply sdk.Reply) (content, finish []Event)
	// Break gives the event with which an overloaded server gives up on a stream. It holds the message.
	Break(message string) Event
	// Refuse gives a response that holds the message, in the vendor's words for ErrorAuth,
	// ErrorBadRequest, ErrorRateLimit, ErrorServer or ErrorTooLong.
	Refuse(kind sdk.ErrorKind, message string) (status int, body []byte)
	// List answers a GET of the models. It fails as Hear does.
	List(r *http.Request, models []sdk.Model) (body []byte, err error)
}

// Heard is a request as a vendor understood it.
type Heard struct {
	Model  string
	System string
	// Messages may be grouped in any way. They hold reasoning only if its signature was good.
	// A result names its call by CallID or, if that is empty, by its place.
	Messages        []sdk.Message
	Tools           []sdk.ToolDefinition
	MaxOutputTokens int64
	Effort          sdk.Effort
	CacheKey        string
	// Prompt is what a cache would compare, as it was sent but for cache markers:
	// the tools, the system prompt, and then each message or block.
	Prompt []string
}

// Event is a server-sent event. Its name may be empty.
type Event struct {
	Name string
	Data []byte
}

// Script decides what an imitated server answers.
type Script struct {
	Answer func(Heard) Answer
	Models []sdk.Model
	// Rejected, if set, is told why the dialect refused a request, which gets a 400.
	Rejected func(error)
}

// Answer is a reply, or a failure to give one.
type Answer struct {
	sdk.Reply
	End End
	// Refusal, if set, is sent in place of the reply.
	Refusal *sdk.ProviderError
}

// End says how a stream ends after its content.
type End int

// The ways for a stream to end.
const (
	EndFinished End = iota
	// EndEarly closes the stream.
	EndEarly
	// EndBroken sends an error with the message "overloaded".
	EndBroken
	// EndNever sends nothing more until the client leaves.
	EndNever
)

// Imitate gives a server that speaks a dialect and follows a script,
// for [Options.Egress] or [net/http/httptest.NewServer]. Its API is below /v1.
func Imitate(dialect Dialect, script Script) http.Handler { return imitation{dialect, script} }

type imitation struct {
	dialect Dialect
	script  Script
}

func (s imitation) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	serve := s.generate
	if r.Method == http.MethodGet {
		serve = s.list
	}
	if err := serve(w, r); err != nil {
		if s.script.Rejected != nil {
			s.script.Rejected(err)
		}
		s.refuse(w, &sdk.ProviderError{Kind: sdk.ErrorBadRequest, Message: err.Error()})
	}
}

func (s imitation) list(w http.ResponseWriter, r *http.Request) error {
	body, err := s.dialect.List(r, s.script.Models)
	if err == nil {
		respond(w, http.StatusOK, body)
	}
	return err
}

func (s imitation) generate(w http.ResponseWriter, r *http.Request) error {
	if kind := r.Header.Get("Content-Type"); r.Method != http.MethodPost || kind != "application/json" {
		return fmt.Errorf("a %s of %q is not a POST of JSON", r.Method, kind)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	heard, err := s.dialect.Hear(r, body)
	if err != nil {
		return err
	}
	s.answer(w, r, heard)
	return nil
}

func (s imitation) answer(w http.ResponseWriter, r *http.Request, heard Heard) {
	answer := s.script.Answer(heard)
	if answer.Refusal != nil {
		s.refuse(w, answer.Refusal)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	content, finish := s.dialect.Say(heard, answer.Reply)
	stream(w, content...)
	switch answer.End {
	case EndFinished:
		stream(w, finish...)
	case EndBroken:
		stream(w, s.dialect.Break("overloaded"))
	case EndNever:
		<-r.Context().Done()
	case EndEarly:
	}
}

func (s imitation) refuse(w http.ResponseWriter, refusal *sdk.ProviderError) {
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
	}
	status, body := s.dialect.Refuse(refusal.Kind, refusal.Message)
	respond(w, status, body)
}

func respond(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client may leave.
}

func stream(w http.ResponseWriter, events ...Event) {
	for _, event := range events {
		if event.Name != "" {
			fmt.Fprintf(w, "event: %s\n", event.Name)
		}
		fmt.Fprintf(w, "data: %s\n\n", event.Data)
		_ = http.NewResponseController(w).Flush() // A client may leave.
	}
}

// Sign gives a vendor's signature of a text, in base64. A dialect checks one by signing again.
func Sign(vendor, text string) string {
	sum := sha256.Sum256([]byte(vendor + "\x00" + text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Halves splits a text between two characters, for a dialect to stream.
func Halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// Strict decodes JSON for a dialect, and refuses a field that T lacks.
func Strict[T any](data []byte) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	return value, err
}

// JSON encodes a value for a dialect. It panics for one that has no encoding.
func JSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// ParseDataURL reads an image for a dialect that takes them as data: URLs.
func ParseDataURL(url string) (sdk.Image, error) {
	mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 || !strings.HasPrefix(url, "data:image/") {
		return sdk.Image{}, fmt.Errorf("%.40q is not an image in base64", url)
	}
	return sdk.Image{MediaType: mediaType, Data: data}, nil
}
