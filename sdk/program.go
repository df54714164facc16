package sdk

import (
	"bytes"
	"encoding/json"
)

// AnyPlatform is the key of a [Program] that runs wherever no other does.
const AnyPlatform = "*"

// Program is a command line for each platform. Its keys are "OS/ARCH" or "OS", as Go
// spells them, or [AnyPlatform]. In JSON, an array stands for one that runs anywhere.
type Program map[string][]string

// For returns the command line for a platform, or nil.
func (p Program) For(os, arch string) []string {
	for _, platform := range []string{os + "/" + arch, os, AnyPlatform} {
		if argv, ok := p[platform]; ok {
			return argv
		}
	}
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Program) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*map[string][]string)(p))
	}
	var argv []string
	err := json.Unmarshal(data, &argv)
	*p = Program{AnyPlatform: argv}
	return err
}

// MarshalJSON implements [json.Marshaler].
func (p Program) MarshalJSON() ([]byte, error) {
	if argv, ok := p[AnyPlatform]; ok && len(p) == 1 {
		return json.Marshal(argv)
	}
	return json.Marshal(map[string][]string(p))
}
