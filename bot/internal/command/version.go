package command

import (
	"cmp"
	"context"
	"runtime/debug"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
)

// commitLength is how much of a commit's hash is shown.
const commitLength = 12

// Build says which program this is.
type Build struct {
	Version string `json:"version"`
	// Commit is the one that it was built from, if that is known.
	Commit string `json:"commit,omitempty"`
}

// ThisBuild describes the running program. release is the version that a release's build has set, or "".
func ThisBuild(release string) Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	build := Build{Version: cmp.Or(release, info.Main.Version, "(devel)")}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Commit = shortCommit(setting.Value)
		}
	}
	return build
}

// String gives the version, and the commit unless the version holds it.
func (b Build) String() string {
	if strings.Contains(b.Version, b.Commit) {
		return b.Version
	}
	return b.Version + " (" + b.Commit + ")"
}

// Answer is what the command version says of this build.
func (b Build) Answer() Answer {
	return Answer{View: view.View{view.Text("vigil " + b.String())}, JSON: b}
}

// Version is the command version. The shell answers it by itself, since it needs no workspace.
type Version struct{}

// Answer names the program that the caller has reached.
func (Version) Answer(_ context.Context, c Caller) (Answer, error) { return c.Build.Answer(), nil }

func shortCommit(hash string) string { return hash[:min(len(hash), commitLength)] }
