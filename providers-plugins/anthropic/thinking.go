package anthropic

import (
	"strconv"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// generation is a Claude model's version, as 406 for 4.6. It decides which form of thinking the model takes.
type generation int

const (
	notClaude     generation = 0
	firstThinking generation = 307
	firstAdaptive generation = 406
	// firstXHigh is also the first that hides its thinking unless asked.
	firstXHigh generation = 407
	// firstThinkingByDefault has models that refuse to turn thinking off.
	firstThinkingByDefault generation = 500
)

// generationOf reads names such as claude-3-7-sonnet-20250219 and anthropic/claude-opus-4.6.
// A Claude without a version is taken to be recent.
func generationOf(model string) generation {
	_, name, ok := strings.Cut(strings.ToLower(model), "claude")
	if !ok {
		return notClaude
	}
	var g generation
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-._@:", r) }) {
		n, err := strconv.Atoi(word)
		isVersion := err == nil && n < 100 // and not a date
		switch {
		case g > 0 && isVersion:
			return g + generation(n)
		case g > 0:
			return g
		case isVersion:
			g = generation(100 * n)
		}
	}
	if g == 0 {
		return firstThinkingByDefault
	}
	return g
}

// outputLimit is a limit that every model of the generation takes. The protocol demands one.
func (g generation) outputLimit() int64 {
	switch {
	case g >= firstThinking:
		return 32000
	case g == 300:
		return 4096
	}
	return 8192
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int64  `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type outputConfig struct {
	Effort sdk.Effort `json:"effort"`
}

// adaptiveThinking serves the models that choose how long to think.
func adaptiveThinking(g generation, effort sdk.Effort) (thinking, outputConfig) {
	if g < firstThinkingByDefault && (effort == "" || effort == sdk.EffortNone) {
		return thinking{}, outputConfig{}
	}
	switch {
	case effort == sdk.EffortNone, effort == sdk.EffortMinimal:
		effort = sdk.EffortLow
	case effort == sdk.EffortXHigh && g < firstXHigh:
		effort = sdk.EffortHigh
	}
	t := thinking{Type: "adaptive"}
	if g >= firstXHigh {
		t.Display = "summarized"
	}
	return t, outputConfig{Effort: effort}
}

// budgetedThinking serves older models, and other vendors'.
func budgetedThinking(g generation, effort sdk.Effort, limit int64, messages []message) thinking {
	switch {
	case effort == "", g != notClaude && g < firstThinking:
		return thinking{}
	case effort == sdk.EffortNone:
		return thinking{Type: "disabled"}
	}
	// Thinking counts against the limit, and must leave room for the answer.
	budget := min(budgetOf(effort), limit*3/4)
	if budget < minBudget || g != notClaude && turnBeganUnthinking(messages) {
		return thinking{}
	}
	return thinking{Type: "enabled", Budget: budget}
}

const minBudget = 1024

func budgetOf(effort sdk.Effort) int64 {
	switch effort {
	case sdk.EffortMinimal:
		return minBudget
	case sdk.EffortLow:
		return 4096
	case sdk.EffortHigh:
		return 16384
	case sdk.EffortXHigh:
		return 24576
	case sdk.EffortMax:
		return 32768
	}
	return 8192
}

// turnBeganUnthinking reports whether a round of tools is in progress that began without
// thinking, as another vendor's does. A budget cannot be turned on before the next turn.
func turnBeganUnthinking(messages []message) bool {
	i := len(messages) - 1
	for i >= 2 && messages[i].Content[0].Type == typeResult {
		i -= 2
	}
	return i+1 < len(messages) && !messages[i+1].Content[0].isThinking()
}
