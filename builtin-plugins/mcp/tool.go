package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// tool passes on none of the server's hints, such as that it only reads: the jail decides a call's class.
func (s *server) tool(tool *protocol.Tool) sdk.Tool {
	info := sdk.ToolInfo{Name: tool.Name, Description: cmp.Or(tool.Description, tool.Title), Parameters: parameters(tool.InputSchema)}
	return sdk.NewTool(info, func(ctx context.Context, call *sdk.Call, arguments json.RawMessage) (sdk.Result, error) {
		ctx, token, done := s.calls.begin(ctx, call)
		defer done()
		request := &protocol.CallToolParams{Name: tool.Name, Arguments: arguments}
		request.SetProgressToken(token)
		answer, err := s.session.CallTool(ctx, request)
		if err != nil {
			return sdk.Result{}, s.failure(ctx, err)
		}
		s.unanswered.Store(0)
		return toolResult(answer), nil
	})
}

// failure is the error of a request that the model or the user made.
func (s *server) failure(ctx context.Context, err error) error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && isAnswer(err) {
		s.unanswered.Store(0)
		return fmt.Errorf("the server answered with error %d: %s", answer.Code, answer.Message)
	}
	if ctx.Err() != nil {
		err = errors.New("the server had not answered, and was told to stop")
		if s.endIfFrozen(ctx) {
			err = errors.New("the server answers nothing any more, so it was killed, and starts afresh for the next call")
		}
	}
	over := isClosed(err) || errors.Is(err, protocol.ErrSessionMissing) || s.process != nil && s.process.junk.Load() != nil
	err = s.explain(err)
	// The host must hear of the end before it has this result, or the next call would come here too.
	if over || s.life.Err() != nil {
		s.end(lostError{})
		select {
		case <-s.gone:
		case <-ctx.Done():
		}
	}
	return err
}

// codeRejected is the library's own mark on a request that did not get through.
const codeRejected = -32005

// isAnswer reports whether an error is the server's reply, and not a fault of the connection.
func isAnswer(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code != codeRejected
}

// parameters mends what servers commonly leave out, and drops what only the server can check.
// The host leaves out a tool whose schema is still unusable.
func parameters(schema any) json.RawMessage {
	if schema == nil {
		schema = map[string]any{}
	}
	text, _ := json.Marshal(schema) // it was read from JSON
	var object map[string]any
	if json.Unmarshal(text, &object) != nil {
		return text
	}
	if object["type"] == nil {
		object["type"] = "object"
	}
	// Of the older drafts, the host knows the seventh, which is near enough to the others.
	if dialect, ok := object["$schema"].(string); ok && dialect != "https://json-schema.org/draft/2020-12/schema" {
		object["$schema"] = "http://json-schema.org/draft-07/schema#"
	}
	dropForeignPatterns(object)
	text, _ = json.Marshal(object)
	return text
}

// dropForeignPatterns removes the patterns that need more of a regular expression than Go has, such as a lookahead.
func dropForeignPatterns(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			dropForeignPatterns(item)
		}
	case map[string]any:
		if pattern, ok := schema["pattern"].(string); ok && isForeign(pattern) {
			delete(schema, "pattern")
		}
		for _, value := range schema {
			dropForeignPatterns(value)
		}
	}
}

func isForeign(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	fault, ok := errors.AsType[*syntax.Error](err)
	return ok && slices.Contains([]syntax.ErrorCode{
		syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape, syntax.ErrInvalidRepeatSize, syntax.ErrInvalidCharRange,
	}, fault.Code)
}
