// Package workspacetest compiles snapshots for the tests of the engine's parts, from texts alone.
package workspacetest

import (
	"testing"

	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// Owner is the one owner of every snapshot.
	Owner = "U0OWNER000"
	// Secret is the value of its variable TOKEN.
	Secret = "a-secret-for-the-tests"
)

// The zone is UTC. No test reaches the provider.
const settings = `timezone = "UTC"
owners = ["` + Owner + `"]
providers.fake = { baseURL = "http://provider.invalid" }
models.smart = { id = "fake/big", price = { input = 2.0, output = 10.0 } }
models.cheap = { id = "fake/small", price = { input = 0.1, output = 0.5 } }
`

// Snapshot compiles manifests, by job id, and ends the test if one has a problem. Each of more is a dotted key of the settings.
func Snapshot(t testing.TB, manifests map[string]string, more ...string) *workspace.Snapshot {
	t.Helper()
	texts := map[string]string{workspace.SettingsPath: settings}
	for _, line := range more {
		texts[workspace.SettingsPath] += line + "\n"
	}
	for id, text := range manifests {
		texts[workspace.ManifestPath(id)] = text
	}
	origin := workspace.Origin{Dir: t.TempDir(), Files: workspace.FilesOf(texts), Dotenv: workspace.File{Text: "TOKEN=" + Secret + "\n"}}
	snapshot := workspace.Compile(origin, workspace.Past{})
	if len(snapshot.Problems) > 0 {
		t.Fatal(snapshot.Problems)
	}
	return snapshot
}
