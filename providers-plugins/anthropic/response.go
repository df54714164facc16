package anthropic

import (
	"encoding/json"
	"io"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/providerkit"
)

// event is an event of a stream, or a whole message. Its type says which fields it has.
type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage *usage `json:"usage"`
	} `json:"message"`
	Block piece               `json:"content_block"`
	Delta piece               `json:"delta"`
	Usage *usage              `json:"usage"`
	Error providerkit.Problem `json:"error"`

	Content    []piece `json:"content"`
	StopReason string  `json:"stop_reason"`
}

// piece is the start of a block, or more of one.
type piece struct {
	Type        string               `json:"type"`
	Text        string               `json:"text"`
	Thinking    string               `json:"thinking"`
	Signature   string               `json:"signature"`
	Data        string               `json:"data"`
	ID          string               `json:"id"`
	Name        string               `json:"name"`
	Input       providerkit.Verbatim `json:"input"`
	PartialJSON string               `json:"partial_json"`
	StopReason  string               `json:"stop_reason"`
}

// usage holds running totals. Unlike the host's, its input leaves out the cached share.
type usage struct {
	Input      providerkit.Tokens `json:"input_tokens"`
	Output     providerkit.Tokens `json:"output_tokens"`
	CacheRead  providerkit.Tokens `json:"cache_read_input_tokens"`
	CacheWrite providerkit.Tokens `json:"cache_creation_input_tokens"`
}

// readReply reads a successful response. A failed reply still has the usage so far, which is billed.
func readReply(response io.Reader, show func(sdk.Delta)) (sdk.Reply, error) {
	d := &draft{show: show}
	err := d.read(response)
	// After the reason for stopping, nothing of worth can be lost.
	if d.stopReason != "" {
		return d.reply(), nil
	}
	if err == nil {
		err = providerkit.Interrupted(nil)
	}
	return sdk.Reply{Usage: d.totals()}, err
}

func (d *draft) read(response io.Reader) error {
	for raw, err := range providerkit.Events(response) {
		if err != nil || raw.Done {
			return err
		}
		var e event
		err := json.Unmarshal(raw.Data, &e)
		switch {
		case raw.Whole && (err != nil || e.Type != "message"):
			return providerkit.Unexpected("message", raw.Data)
		case err != nil:
			return providerkit.Malformed(raw.Data)
		case e.Error.Reported():
			return e.Error.Err()
		}
		d.add(e)
		if d.size > providerkit.MaxReplySize || len(d.blocks) > providerkit.MaxCalls {
			d.stopReason = ""
			return providerkit.TooLarge()
		}
	}
	return nil
}
