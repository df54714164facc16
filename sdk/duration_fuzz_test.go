package sdk_test

import (
	"encoding/json"
	"testing"

	"github.com/causyne/causyne/sdk"
)

func FuzzADurationReadsBackAsItself(f *testing.F) {
	for _, seed := range []string{`1.5`, `"1h 30m"`, `"1e300"`, `"NaN"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second sdk.Duration
		if json.Unmarshal(data, &first) != nil {
			return
		}
		written, _ := first.MarshalJSON()
		if err := json.Unmarshal(written, &second); first < 0 || second != first {
			t.Fatalf("%s became %s, %v", first, second, err)
		}
	})
}
