package sdk

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time in arguments or settings. In JSON it is a
// number of milliseconds, or a string such as "500ms", "20s" or "1.5h".
type Duration time.Duration

// maxDuration is far beyond any use, and keeps sums of durations from overflowing.
const maxDuration = 365 * 24 * time.Hour

// UnmarshalJSON implements [json.Unmarshaler].
func (d *Duration) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	text = strings.ReplaceAll(text, " ", "")
	if ms, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(min(ms, float64(maxDuration.Milliseconds())), 'f', -1, 64) + "ms"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%s is not a duration: give milliseconds, or a string such as "20s" or "5m"`, data)
	}
	*d = Duration(min(parsed, maxDuration))
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

func (d Duration) String() string { return time.Duration(d).String() }
