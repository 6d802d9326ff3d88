package workspace_test

import (
	"testing"

	"github.com/vigil/vigil/jobs/workspace"
)

func TestAJobThatAnotherFileBreaksCanStillBeSwitchedOff(t *testing.T) {
	const path, job = "manifests/news.toml", `payload = { kind = "agentTurn", file = "news.md" }`
	var snapshot *workspace.Snapshot
	for _, step := range []struct {
		files   map[string]string
		enabled bool
	}{
		{map[string]string{path: job, "prompts/news.md": "Digest."}, true},
		{map[string]string{path: job}, true},
		{map[string]string{path: "enabled = false\n" + job}, false},
	} {
		snapshot = workspace.Compile(workspace.Origin{Files: workspace.FilesOf(step.files)}, workspace.Past{Snapshot: snapshot})
		if got := snapshot.Job("news").Spec.Enabled; got != step.enabled {
			t.Errorf("with %v: enabled is %v, want %v", step.files, got, step.enabled)
		}
	}
}
