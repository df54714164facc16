package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ErrNoModel is the error of [Settings.Choice] when no model is set.
var ErrNoModel = errors.New("no model is set up")

// Choice is the model in use.
type Choice struct {
	Endpoint
	EndpointName, Model string
}

// Choice finds the endpoint of the chosen model.
func (s Settings) Choice() (Choice, error) {
	if s.Model == "" {
		return Choice{}, ErrNoModel
	}
	name, model, _ := strings.Cut(s.Model, "/")
	endpoint, known := s.Endpoints[name]
	switch {
	case len(s.Endpoints) == 0:
		return Choice{}, fmt.Errorf(`%w: %q needs an endpoint under "providers"`, ErrNoModel, s.Model)
	case !known || model == "":
		return Choice{}, fmt.Errorf(`the model %q must be ENDPOINT/MODEL, with one of the endpoints under "providers": %s`,
			s.Model, strings.Join(slices.Sorted(maps.Keys(s.Endpoints)), ", "))
	}
	return Choice{Endpoint: endpoint, EndpointName: name, Model: model}, nil
}

// KeyVariables names the variables that hold the endpoints' keys.
func (s Settings) KeyVariables() []string {
	var names []string
	for _, endpoint := range s.Endpoints {
		if endpoint.APIKeyEnv != "" {
			names = append(names, endpoint.APIKeyEnv)
		}
	}
	return names
}
