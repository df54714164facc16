package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/causyne/causyne/host/internal/config"
	"github.com/causyne/causyne/host/internal/engine"
	"github.com/causyne/causyne/host/internal/headless"
	"github.com/causyne/causyne/host/internal/jail"
	"github.com/causyne/causyne/host/internal/manifest"
	"github.com/causyne/causyne/sdk"
)

// diagnosis is the output of `causyne doctor --json`, so it only grows.
type diagnosis struct {
	Version   string           `json:"version"`
	Home      string           `json:"home"`
	Workspace string           `json:"workspace"`
	Mode      string           `json:"mode"`
	Model     string           `json:"model"`
	Jail      jailReport       `json:"jail"`
	Endpoints []endpointReport `json:"endpoints"`
	Plugins   []pluginReport   `json:"plugins"`
	// Problems say what to fix.
	Problems []string `json:"problems"`
}

type jailReport struct {
	Backend  jail.Backend     `json:"backend"`
	Limits   []string         `json:"limits"`
	Rejected []jail.Rejection `json:"rejected"`
}

type endpointReport struct {
	Name      string `json:"name"`
	Provider  string `json:"provider"`
	Origin    string `json:"origin,omitempty"`
	APIKeyEnv string `json:"apiKeyEnv,omitempty"`
	KeySet    bool   `json:"keySet"`
}

type pluginReport struct {
	Name         string           `json:"name"`
	Version      string           `json:"version"`
	Digest       string           `json:"digest"`
	Capabilities []sdk.Capability `json:"capabilities"`
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Show the jail and its limits, the endpoints, the plugins, and what to fix",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { a.fail(a.doctor(asJSON)) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (a *app) doctor(asJSON bool) error {
	places, settings, err := new(jailFlags).load(a.dir)
	if err != nil {
		return err
	}
	site, err := engine.Open(places, settings, a.manifests)
	if err != nil {
		return err
	}
	d := diagnose(site)
	if asJSON {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(d)
	} else {
		var text strings.Builder
		d.print(&text)
		_, err = fmt.Print(headless.Printable(text.String()))
	}
	return errors.Join(err, site.Close())
}

func diagnose(site *engine.Site) diagnosis {
	d := diagnosis{
		Version: version(), Home: site.Home, Workspace: site.Workspace, Mode: site.Settings.Mode.String(), Model: site.Settings.Model,
		Jail:      jailReport{site.Jail.Backend, append([]string{}, site.Jail.Limits()...), append([]jail.Rejection{}, site.Jail.Rejected...)},
		Endpoints: []endpointReport{},
		Problems:  append([]string{}, site.Warnings...),
	}
	if fix := site.Jail.Fix(); fix != "" {
		d.Problems = append(d.Problems, fix)
	}
	if _, err := site.Route(); errors.Is(err, config.ErrNoModel) {
		d.Problems = append(d.Problems, fmt.Sprintf("%v. %s", err, setupHelp(site.Places)))
	} else if err != nil {
		d.Problems = append(d.Problems, err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(site.Settings.Endpoints)) {
		endpoint := site.Settings.Endpoints[name]
		report := endpointReport{Name: name, Provider: endpoint.Provider, APIKeyEnv: endpoint.APIKeyEnv, KeySet: os.Getenv(endpoint.APIKeyEnv) != ""}
		if endpoint.URL.URL != nil {
			report.Origin = endpoint.URL.Scheme + "://" + endpoint.URL.Host
		}
		if report.APIKeyEnv != "" && !report.KeySet {
			d.Problems = append(d.Problems, fmt.Sprintf("set $%s, the key of the endpoint %s", report.APIKeyEnv, name))
		}
		d.Endpoints = append(d.Endpoints, report)
	}
	for _, plugin := range site.Plugins {
		d.Plugins = append(d.Plugins, pluginReport{plugin.Name, plugin.Version, plugin.Digest, append([]sdk.Capability{}, plugin.All()...)})
	}
	return d
}

func (d diagnosis) print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "causyne\t%s\nhome\t%s\nworkspace\t%s\nmode\t%s\n", d.Version, d.Home, d.Workspace, d.Mode)
	if d.Model != "" {
		fmt.Fprintf(w, "model\t%s\n", d.Model)
	}
	fmt.Fprintf(w, "\nJail: %s\n", d.Jail.Backend)
	for _, limit := range d.Jail.Limits {
		fmt.Fprintf(w, "  %s\n", limit)
	}
	for _, rejected := range d.Jail.Rejected {
		fmt.Fprintf(w, "  Not %s: %s\n", rejected.Backend, rejected.Reason)
	}
	if len(d.Endpoints) > 0 {
		fmt.Fprintln(w, "\nEndpoints")
	}
	for _, endpoint := range d.Endpoints {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", endpoint.Name, endpoint.Provider, endpoint.Origin)
	}
	fmt.Fprintln(w, "\nPlugins")
	for _, plugin := range d.Plugins {
		fmt.Fprintf(w, "  %s\t%s\t%.15s\t%s\n", plugin.Name, plugin.Version, plugin.Digest, manifest.Capabilities(plugin.Capabilities))
	}
	if len(d.Problems) == 0 {
		fmt.Fprintln(w, "\nNothing to fix.")
	} else {
		fmt.Fprintln(w, "\nTo fix")
	}
	for _, problem := range d.Problems {
		fmt.Fprintf(w, "  - %s\n", strings.ReplaceAll(problem, "\n", "\n    "))
	}
	_ = w.Flush() // to memory
}
