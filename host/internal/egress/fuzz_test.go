package egress

import "testing"

func FuzzAGrantReadsBackAsItself(f *testing.F) {
	for _, seed := range []string{"Example.com.", "*.example.com:443", "https://a.example/b", "[::ffff:192.0.2.1]:80", "2001:db8::1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if grant, err := ParseGrant(text); err == nil {
			if again, err := ParseGrant(grant.String()); again != grant {
				t.Fatalf("%#v became %#v, %v", grant, again, err)
			}
		}
	})
}
