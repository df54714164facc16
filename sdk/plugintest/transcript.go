package plugintest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/causyne/causyne/sdk"
)

// Transcript gives a line for each part of a conversation, and reads the same
// in every protocol: it leaves out ids, signatures, empty texts and how parts are grouped.
func Transcript(messages []sdk.Message) []string {
	var lines []string
	var open []*sdk.ToolCall
	for _, message := range messages {
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				open = append(open, part.Call)
				lines = append(lines, "call "+describeCall(part.Call))
			case part.Result != nil:
				id, call := part.Result.CallID, "no call"
				if i := slices.IndexFunc(open, func(c *sdk.ToolCall) bool { return id == "" || c.ID == id }); i >= 0 {
					call = describeCall(open[i])
					open = slices.Delete(open, i, i+1)
				}
				lines = append(lines, fmt.Sprintf("result of %s: %s", call, part.Result.Text))
				for _, image := range part.Result.Images {
					lines = append(lines, describeImage(image))
				}
			case part.Image != nil:
				lines = append(lines, describeImage(*part.Image))
			case part.Text == "":
			case part.Reasoning:
				lines = append(lines, "reasoning: "+part.Text)
			case message.Role == sdk.RoleAssistant:
				lines = append(lines, "assistant: "+part.Text)
			default:
				lines = append(lines, "user: "+part.Text)
			}
		}
	}
	return lines
}

func describeCall(call *sdk.ToolCall) string {
	var arguments bytes.Buffer
	if json.Compact(&arguments, call.Arguments) != nil {
		return fmt.Sprintf("%s %s", call.Name, call.Arguments)
	}
	return call.Name + " " + arguments.String()
}

func describeImage(image sdk.Image) string {
	return fmt.Sprintf("image: %s %q", image.MediaType, image.Data)
}
