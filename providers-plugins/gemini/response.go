package gemini

import (
	"encoding/json"
	"io"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// chunk is an event of a stream, or a whole response.
type chunk struct {
	Candidates []struct {
		Content       content `json:"content"`
		FinishReason  string  `json:"finishReason"`
		FinishMessage string  `json:"finishMessage"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	// Usage holds running totals. Its reply leaves out the thoughts.
	Usage struct {
		Prompt   providerkit.Tokens `json:"promptTokenCount"`
		Cached   providerkit.Tokens `json:"cachedContentTokenCount"`
		Reply    providerkit.Tokens `json:"candidatesTokenCount"`
		Thoughts providerkit.Tokens `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	Error providerkit.Problem `json:"error"`
}

// readReply reads a successful response to its end. A failed reply still has the usage so far, which is billed.
func readReply(response io.Reader, show func(sdk.Delta)) (sdk.Reply, error) {
	d := &draft{show: show}
	if err := d.read(response); err != nil {
		return sdk.Reply{Usage: d.usage}, err
	}
	return d.reply()
}

func (d *draft) read(response io.Reader) error {
	for event, err := range providerkit.Events(response) {
		var chunks []chunk
		if err == nil && !event.Done {
			chunks, err = decodeChunks(event)
		}
		switch {
		case err != nil && d.finishReason != "":
			return nil // only the last of the usage can be lost
		case err != nil:
			return err
		}
		for _, c := range chunks {
			if err := d.add(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// decodeChunks also takes a list of all chunks, which is what comes when a proxy drops "alt=sse".
func decodeChunks(event providerkit.Event) ([]chunk, error) {
	chunks := make([]chunk, 1)
	var err error
	if event.Data[0] == '[' {
		err = json.Unmarshal(event.Data, &chunks)
	} else {
		err = json.Unmarshal(event.Data, &chunks[0])
	}
	switch {
	case event.Whole && (err != nil || len(chunks) == 0 || chunks[0].Candidates == nil && chunks[0].Feedback.BlockReason == ""):
		return nil, providerkit.Unexpected("generated content", event.Data)
	case err != nil:
		return nil, providerkit.Malformed(event.Data)
	}
	return chunks, nil
}
