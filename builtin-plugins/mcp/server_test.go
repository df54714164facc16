package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/plugintest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		serve(os.Args[2])
		return
	}
	plugintest.Main(m, Plugin())
}

// serve is a server whose tool asks for a name. If its era is modern, it refuses the old handshake.
func serve(era string) {
	server := protocol.NewServer(&protocol.Implementation{Name: "test", Version: "1"}, nil)
	server.AddReceivingMiddleware(func(next protocol.MethodHandler) protocol.MethodHandler {
		return func(ctx context.Context, method string, request protocol.Request) (protocol.Result, error) {
			if method == "initialize" && era == "modern" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no handshake here"}
			}
			return next(ctx, method, request)
		}
	})
	anything := json.RawMessage(`{"type":"object"}`)
	server.AddTool(&protocol.Tool{Name: "greet", InputSchema: anything}, func(_ context.Context, r *protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		answer, answered := r.Params.InputResponses["who"].(*protocol.ElicitResult)
		if !answered {
			schema := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)
			return &protocol.CallToolResult{InputRequests: protocol.InputRequestMap{"who": &protocol.ElicitParams{Message: "Who?", RequestedSchema: schema}}}, nil
		}
		return &protocol.CallToolResult{StructuredContent: answer}, nil
	})
	server.AddTool(&protocol.Tool{Name: "read_resource", InputSchema: anything}, nil)
	server.AddResource(&protocol.Resource{URI: "test://a"}, func(context.Context, *protocol.ReadResourceRequest) (*protocol.ReadResourceResult, error) {
		return &protocol.ReadResourceResult{Contents: []*protocol.ResourceContents{{URI: "test://a", Text: "the resource"}}}, nil
	})
	_ = server.Run(context.Background(), &protocol.StdioTransport{})
}

func TestServersOfBothErasCanAskTheUser(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			self, _ := os.Executable()
			description, _ := json.Marshal(job{Command: []string{self, "serve", era}, StartMs: 120_000})
			p := plugintest.Start(t, plugintest.Options{Setup: sdk.Setup{Job: description}})
			offer, err := p.Watch().Next()
			if diff := cmp.Diff([]string{"greet", "read_resource", "list_resources", "mcp_read_resource"}, offer.ToolNames()); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			got := p.Do(t.Context(), plugintest.Call{Tool: "greet", Arguments: struct{}{}, Answer: func(question string, _ []string) string {
				return map[string]string{"Who?": accept, "name": "Ada"}[question]
			}})
			if !strings.Contains(got.Text, `"action":"accept","content":{"name":"Ada"}`) {
				t.Errorf("got %s", got.Text)
			}
			if got := p.Call("mcp_read_resource", resourceInput{"test://a"}); !strings.Contains(got.Text, "the resource") {
				t.Errorf("got %s", got.Text)
			}
		})
	}
}

func TestPagesEndAtARepeatOrALimit(t *testing.T) {
	for want, next := range map[int]func(int) string{
		1:        func(int) string { return "" },
		3:        func(page int) string { return strconv.Itoa(page % 2) },
		maxPages: strconv.Itoa,
	} {
		fetched := 0
		items, err := pages(func(string) ([]*int, string, error) {
			fetched++
			return []*int{new(fetched), nil}, next(fetched), nil
		})
		if len(items) != want || errors.Is(err, errEndless) != (want > 1) {
			t.Errorf("got %d items and %v, want %d", len(items), err, want)
		}
	}
}

func TestExcludeWinsAndAStarCrossesASlash(t *testing.T) {
	j := job{Include: []string{"repo*"}, Exclude: []string{"*delete?"}}
	for name, want := range map[string]bool{"repo/get": true, "repo/deletes": false, "other": false} {
		if j.wants(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestSchemasAreMendedOnlyWhereThatIsSafe(t *testing.T) {
	for given, want := range map[string]string{
		`null`:                                 `{"type":"object"}`,
		`"text"`:                               `"text"`,
		`{"type":"string"}`:                    `{"type":"string"}`,
		`{"anyOf":[{"pattern":"(?<!a)b"}]}`:    `{"anyOf":[{}],"type":"object"}`,
		`{"items":{"pattern":"^a+$"}}`:         `{"items":{"pattern":"^a+$"},"type":"object"}`,
		`{"properties":{"pattern":{}}}`:        `{"properties":{"pattern":{}},"type":"object"}`,
		`{"$schema":"draft-04","type":"null"}`: `{"$schema":"http://json-schema.org/draft-07/schema#","type":"null"}`,
	} {
		var schema any
		_ = json.Unmarshal([]byte(given), &schema)
		if got := string(parameters(schema)); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestContentReachesTheModelOnce(t *testing.T) {
	for given, want := range map[string]string{
		`{"content":[{"type":"text","text":"{ \"a\": 1 }"}],"structuredContent":{"a":1}}`:                  `{ "a": 1 }`,
		`{"content":[{"type":"text","text":"hi"}],"structuredContent":{"result":"hi"}}`:                    `hi`,
		`{"content":[{"type":"text","text":"Found"}],"structuredContent":{"a":"<b>"}}`:                     "Found\n" + `{"a":"<b>"}`,
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`:                              `[Left out: audio, 3 bytes of audio/wav]`,
		`{"content":[{"type":"resource_link","uri":"x://a","name":"a\nb"}]}`:                               `Resource x://a | a b`,
		`{"content":[{"type":"resource","resource":{"uri":"x://a","mimeType":"text/csv","blob":"aGk="}}]}`: "Resource x://a:\nhi",
	} {
		var answer protocol.CallToolResult
		if err := json.Unmarshal([]byte(given), &answer); err != nil {
			t.Fatal(err)
		}
		if got := toolResult(&answer).Text; got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestPromptArgumentsAreBoundByNameOrPlace(t *testing.T) {
	parameters := []*protocol.PromptArgument{{Name: "file", Required: true}, {Name: "focus"}}
	for line, want := range map[string]map[string]string{
		"a.go":                  {"file": "a.go"},
		"a.go speed and x=size": {"file": "a.go", "focus": "speed and x=size"},
		"focus=speed my file":   {"file": "my file", "focus": "speed"},
		"focus=speed":           nil,
		"file=a focus=b c":      nil,
	} {
		got, err := bind(parameters, strings.Fields(line))
		if !cmp.Equal(got, want) || err != nil && !strings.Contains(err.Error(), "<file> [focus]") {
			t.Errorf("%s: got %v, %v", line, got, err)
		}
	}
}
