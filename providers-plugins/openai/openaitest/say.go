package openaitest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

// Say implements [plugintest.Dialect].
func (Dialect) Say(_ plugintest.Heard, reply sdk.Reply) (content, finish []plugintest.Event) {
	send := func(format string, args ...any) {
		content = append(content, chunk(`"choices":[{"index":0,"delta":{%s},"finish_reason":null}],"usage":null`, fmt.Sprintf(format, args...)))
	}
	send(`"role":"assistant","content":""`)
	calls, reason := 0, "stop"
	for i, part := range reply.Parts {
		switch {
		case part.Call != nil:
			send(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]`,
				calls, plugintest.JSON(part.Call.ID), plugintest.JSON(part.Call.Name))
			for _, piece := range plugintest.Halves(string(part.Call.Arguments)) {
				send(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, calls, plugintest.JSON(piece))
			}
			calls, reason = calls+1, "tool_calls"
		case part.Reasoning:
			for _, piece := range plugintest.Halves(part.Text) {
				send(`"reasoning":%s,"reasoning_details":[{"type":"reasoning.text","text":%[1]s,"index":%d}]`, plugintest.JSON(piece), i)
			}
			send(`"reasoning_details":[{"type":"reasoning.text","signature":%q,"index":%d}]`, plugintest.Sign(vendor, part.Text), i)
		default:
			for _, piece := range plugintest.Halves(part.Text) {
				send(`"content":%s`, plugintest.JSON(piece))
			}
		}
	}
	reason = map[sdk.Stop]string{sdk.StopComplete: reason, sdk.StopLength: "length", sdk.StopFiltered: "content_filter"}[reply.Stop]
	finish = append(finish, chunk(`"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":null`, reason))
	if u := reply.Usage; u != nil {
		finish = append(finish, chunk(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
			`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}`,
			u.InputTokens, u.OutputTokens, u.InputTokens+u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens))
	}
	return content, append(finish, plugintest.Event{Data: []byte("[DONE]")})
}

func chunk(format string, args ...any) plugintest.Event {
	return plugintest.Event{Data: fmt.Appendf(nil, `{"id":"chatcmpl-1","object":"chat.completion.chunk",%s}`, fmt.Sprintf(format, args...))}
}

// Break implements [plugintest.Dialect].
func (d Dialect) Break(message string) plugintest.Event {
	_, body := d.Refuse(sdk.ErrorServer, message)
	return plugintest.Event{Data: body}
}

// Refuse implements [plugintest.Dialect].
func (Dialect) Refuse(kind sdk.ErrorKind, message string) (status int, body []byte) {
	status, labels := http.StatusInternalServerError, `"type":"server_error","code":null`
	switch kind {
	case sdk.ErrorAuth:
		status, labels = http.StatusUnauthorized, `"type":"invalid_request_error","code":"invalid_api_key"`
	case sdk.ErrorBadRequest:
		status, labels = http.StatusBadRequest, `"type":"invalid_request_error","code":null`
	case sdk.ErrorTooLong:
		status, labels = http.StatusBadRequest, `"type":"invalid_request_error","code":"context_length_exceeded"`
	case sdk.ErrorRateLimit:
		status, labels = http.StatusTooManyRequests, `"type":"tokens","code":"rate_limit_exceeded"`
	default:
	}
	return status, fmt.Appendf(nil, `{"error":{"message":%s,"param":null,%s}}`, plugintest.JSON(message), labels)
}

// List implements [plugintest.Dialect]. It gives windows as OpenRouter does.
func (Dialect) List(r *http.Request, models []sdk.Model) ([]byte, error) {
	if !strings.HasSuffix(r.URL.Path, "/models") {
		return nil, fmt.Errorf("there is no %s", r.URL.Path)
	}
	var entries []string
	for _, model := range models {
		entries = append(entries, fmt.Sprintf(`{"id":%s,"object":"model","context_length":%d}`, plugintest.JSON(model.ID), model.ContextWindow))
	}
	return fmt.Appendf(nil, `{"object":"list","data":[%s]}`, strings.Join(entries, ",")), nil
}
