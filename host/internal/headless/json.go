// Package headless is the front end of `causyne run`: it prints events, as text or as JSON, and asks nothing.
package headless

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/causyne/causyne/host/internal/event"
)

// JSON prints each event as one line, an object with a "type".
func JSON(stdout io.Writer) event.Sink {
	var mu sync.Mutex
	return func(e event.Event) {
		var fields bytes.Buffer
		encoder := json.NewEncoder(&fields)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(e) // events hold only what JSON can
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(stdout, `{"type":%q,%s`, e.Type(), fields.Bytes()[1:])
	}
}
