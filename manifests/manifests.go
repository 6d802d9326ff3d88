// Package manifests holds the settings and jobs that a new workspace starts with.
package manifests

import "embed"

// Files are the settings, the jobs and their test cases.
//
//go:embed *.toml tests/*.toml
var Files embed.FS
