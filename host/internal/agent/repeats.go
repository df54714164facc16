package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/causyne/causyne/host/internal/conversation"
)

const (
	// The model is warned at warnRounds of the same steps, and stopped at stopRounds.
	warnRounds = 3
	stopRounds = 5
	// maxCycle is the most steps that a round may have.
	maxCycle = 4
	// waiting is how long a successful call takes when the model is waiting for something, and not stuck.
	waiting = 10 * time.Second
)

// repeats notices a model that goes round in circles: the same calls, with the same results.
type repeats struct {
	recent [][sha256.Size]byte
}

// add returns how many times in a row the steps that end with this one have been made.
func (r *repeats) add(call conversation.Call, o outcome) int {
	if o.took >= waiting && !o.result.IsError {
		r.recent = nil
		return 1
	}
	step := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", call.Name, canonical(call.Arguments), o.result.Text))
	r.recent = append(r.recent[max(0, len(r.recent)-maxCycle*stopRounds):], step)

	rounds := 1
	for cycle := 1; cycle <= maxCycle; cycle++ {
		matched := 0
		for i := len(r.recent) - 1; i >= cycle && r.recent[i] == r.recent[i-cycle]; i-- {
			matched++
		}
		rounds = max(rounds, 1+matched/cycle)
	}
	return rounds
}

// canonical makes arguments that differ only in spacing or order the same.
func canonical(arguments string) []byte {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &object) != nil {
		return []byte(arguments)
	}
	text, _ := json.Marshal(object) // made of valid JSON
	return text
}
