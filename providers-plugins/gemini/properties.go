package gemini

import (
	"bytes"
	"encoding/json"
	"slices"
)

// properties is a JSON object that keeps its order, because a tool's author
// chose the order in which the model should think of the arguments.
type properties[S any] []property[S]

type property[S any] struct {
	name   string
	schema S
}

func (ps *properties[S]) has(name string) bool {
	return slices.ContainsFunc(*ps, func(p property[S]) bool { return p.name == name })
}

// UnmarshalJSON takes anything but an object for no properties.
func (ps *properties[S]) UnmarshalJSON(value []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		p := property[S]{name: key.(string)}
		if err := decoder.Decode(&p.schema); err != nil {
			return err
		}
		*ps = append(*ps, p)
	}
	return nil
}

func (ps properties[S]) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(ps))
	for i, p := range ps {
		object, err := json.Marshal(map[string]S{p.name: p.schema})
		if err != nil {
			return nil, err
		}
		members[i] = object[1 : len(object)-1]
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}
