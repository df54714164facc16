package main

// A dialect is a protocol's streams. That of a call takes its id, its tool and its arguments.
type dialect struct {
	call, answer string
	// result starts a tool's result in a request. It cannot occur inside a JSON string, where its
	// quotes would be escaped. It presumes compact JSON with this key first; any other encoding fails the run.
	result string
}

const (
	chunk   = `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":`
	chatEnd = `data: {"object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":1000,"completion_tokens":10,"total_tokens":1010}}` +
		"\n\ndata: [DONE]\n\n"

	item = "event: response.created\n" + `data: {"type":"response.created","response":{"id":"r"}}` +
		"\n\nevent: response.output_item.done\n" + `data: {"type":"response.output_item.done","item":`
	responsesEnd = "}\n\nevent: response.completed\n" +
		`data: {"type":"response.completed","response":{"id":"r","usage":{"input_tokens":1000,"output_tokens":10,"total_tokens":1010}}}` + "\n\n"
)

var dialects = map[string]dialect{
	"/v1/chat/completions": {
		call: chunk + `{"role":"assistant","tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]},"finish_reason":null}]}` +
			"\n\n" + chunk + `{},"finish_reason":"tool_calls"}]}` + "\n\n" + chatEnd,
		answer: chunk + `{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}` + "\n\n" + chatEnd,
		result: `{"role":"tool"`,
	},
	"/v1/responses": {
		call:   item + `{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}` + responsesEnd,
		answer: item + `{"type":"message","role":"assistant","id":"m","content":[{"type":"output_text","text":"Done."}]}` + responsesEnd,
		result: `{"type":"function_call_output"`,
	},
}
