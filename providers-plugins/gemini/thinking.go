package gemini

import (
	"strconv"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// family is what a model's name tells of the requests that it takes.
type family struct {
	// version is 205 for Gemini 2.5, and 0 for a model that is no Gemini, such as Gemma.
	version int
	pro     bool
}

const (
	firstThinking = 205
	// firstLevels is also the first to check signatures, and to take images inside a result.
	firstLevels = 300
	// newest stands for an alias such as gemini-flash-latest.
	newest = 9900
)

func familyOf(model string) family {
	_, name, ok := strings.Cut(strings.ToLower(model), "gemini-")
	if !ok {
		return family{}
	}
	f := family{version: newest, pro: strings.Contains(name, "pro")}
	number, _, _ := strings.Cut(name, "-")
	majorText, minorText, _ := strings.Cut(number, ".")
	if major, err := strconv.Atoi(majorText); err == nil {
		minor, _ := strconv.Atoi(minorText) // absent from gemini-3-pro
		f.version = 100*major + minor
	}
	return f
}

type thinkingConfig struct {
	IncludeThoughts bool   `json:"includeThoughts,omitempty"`
	Level           string `json:"thinkingLevel,omitempty"`
	// Budget is a pointer because 0 turns thinking off.
	Budget *int64 `json:"thinkingBudget,omitempty"`
}

// thinking always asks for the thoughts, without which a long think would look like a stalled stream.
func (f family) thinking(effort sdk.Effort, limit int64) thinkingConfig {
	switch {
	case f.version < firstThinking:
		return thinkingConfig{}
	case effort == "":
		return thinkingConfig{IncludeThoughts: true}
	case f.version >= firstLevels:
		return thinkingConfig{IncludeThoughts: true, Level: f.level(effort)}
	}
	budget := f.budget(effort, limit)
	return thinkingConfig{IncludeThoughts: budget > 0, Budget: &budget}
}

// level gives the nearest that the model has. Only low and high are common to all.
func (f family) level(effort sdk.Effort) string {
	const firstWithoutMinimal = 307
	switch effort {
	case sdk.EffortNone, sdk.EffortMinimal:
		if f.pro || f.version >= firstWithoutMinimal {
			return "LOW"
		}
		return "MINIMAL"
	case sdk.EffortLow:
		return "LOW"
	case sdk.EffortMedium:
		if !f.pro || f.version > firstLevels {
			return "MEDIUM"
		}
	}
	return "HIGH"
}

func (f family) budget(effort sdk.Effort, limit int64) int64 {
	const least = 512 // that every model takes
	budget := int64(24576)
	switch effort {
	case sdk.EffortNone:
		if f.pro {
			return 128 // Pro cannot stop thinking
		}
		return 0
	case sdk.EffortMinimal:
		budget = least
	case sdk.EffortLow:
		budget = 2048
	case sdk.EffortMedium:
		budget = 8192
	case sdk.EffortHigh:
		budget = 16384
	}
	if limit > 0 {
		// Thinking counts against the limit, and must leave room for the answer.
		budget = max(min(budget, limit*3/4), least)
	}
	return budget
}
