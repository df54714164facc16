package config

import (
	"slices"
	"testing"
)

func FuzzANameReadsBackAsItself(f *testing.F) {
	f.Add(`providers."my.host".models.a.b.price`)
	f.Fuzz(func(t *testing.T, dotted string) {
		if name, err := ParseName(dotted); err == nil {
			if again, err := ParseName(name.String()); !slices.Equal(again.Keys, name.Keys) {
				t.Fatalf("%q became %q, %v", name.Keys, again.Keys, err)
			}
		}
	})
}
