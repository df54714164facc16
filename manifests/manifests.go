// Package manifests holds the bundled plugins' manifests. scripts/generate writes them from the plugins' code.
package manifests

import "embed"

// FS has NAME/plugin.json for each bundled plugin.
//
//go:embed */plugin.json
var FS embed.FS
