package edit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// fileTokens lets the model see any file of a usual size whole.
const fileTokens = 12_000

// Tools returns readConfig and editConfig, for a turn in an owner's DM.
func (e *Editor) Tools(turn jobs.OwnerTurn) []jobs.Tool {
	return []jobs.Tool{
		{Name: "readConfig", Trusted: true, MaxTokens: fileTokens, Call: func(_ context.Context, arguments json.RawMessage) (string, error) {
			var a struct{ Path string }
			if err := json.Unmarshal(arguments, &a); err != nil {
				return "", err
			}
			return e.read(a.Path)
		}},
		{Name: "editConfig", Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			var a struct {
				Summary string
				Files   []patch.Edit
				Anyway  bool
			}
			if err := json.Unmarshal(arguments, &a); err != nil {
				return "", err
			}
			changes, err := patch.Plan(e.dir, a.Files)
			if err == nil {
				err = unredact(changes, e.engine.Snapshot().Env)
			}
			if err != nil {
				return prompts.Phrase("notProposed", err), nil
			}
			return e.propose(ctx, turn, request{summary: a.Summary, changes: changes, anyway: a.Anyway})
		}},
	}
}

func (e *Editor) read(name string) (string, error) {
	switch strings.TrimSuffix(path.Base(name), ".md") {
	case ".", "/", workspace.ManifestsDir, workspace.PromptsDir:
		return e.overview()
	case string(workspace.ReferencePrompt):
		if _, own := e.engine.Snapshot().Files[name]; !own {
			overview, err := e.overview()
			return e.engine.Snapshot().Prompt(workspace.ReferencePrompt) + "\n\n" + overview, err
		}
	}
	text, err := patch.Read(e.dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist: readConfig with no path lists the files", name)
	}
	return text, err
}

// overview lists the files, each job's with what a model needs to choose among them, and the models' aliases.
func (e *Editor) overview() (string, error) {
	snapshot := e.engine.Snapshot()
	paths, err := patch.List(e.dir)
	for i, name := range paths {
		family := jobsAt(snapshot, name)
		if family == nil {
			continue
		}
		notes := family[0].TimingWords().String()
		if len(family) > 1 {
			notes += fmt.Sprintf("; %d jobs", len(family))
		}
		if !anyEnabled(family) {
			notes += "; enabled = false"
		}
		paths[i] = fmt.Sprintf("%s: %s (%s)", name, plain.Line(family[0].Spec.Description), notes)
	}
	settings := snapshot.Settings
	return prompts.Phrase("files", settings.Zone, strings.Join(slices.Sorted(maps.Keys(settings.Models)), ", "), strings.Join(paths, "\n")), err
}
