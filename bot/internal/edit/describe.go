package edit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// forecastSpan is how far ahead a proposal's likely cost looks.
const forecastSpan = 30 * 24 * time.Hour

// findings are what is known of a change beyond its files. All but now may be missing.
type findings struct {
	now time.Time
	// statuses, forecasts and replays are by job.
	statuses  map[string]jobs.JobStatus
	forecasts map[string]jobs.Forecast
	replays   map[string]replayed
	reminders []store.Note
	seen      []trialLook
	models    []modelTrial
	// handEdits are the files whose uncommitted edits would go into the change's commit.
	handEdits []string
	// unset are the secrets that are still to be set.
	unset []string
}

// consult gathers what the database knows of a change. viewer is as in jobs.ReplayOptions.
func (t transition) consult(ctx context.Context, engine *jobs.Engine, viewer string) (findings, error) {
	f := findings{now: engine.Now(), forecasts: map[string]jobs.Forecast{}}
	var err error
	if f.statuses, err = engine.Reports().JobStatuses(ctx); err != nil {
		return f, err
	}
	forecasts, err := engine.Forecast(ctx, t.after, t.touched(), forecastSpan)
	if err != nil {
		return f, err
	}
	for _, forecast := range forecasts {
		f.forecasts[forecast.Job] = forecast
	}
	notes, err := engine.Conversations().Notes(ctx, viewer)
	if err != nil {
		return f, err
	}
	f.reminders = slices.DeleteFunc(notes, func(n store.Note) bool { return n.Kind != store.Reminder })
	f.replays = t.replay(ctx, engine, viewer)
	return f, ctx.Err()
}

func (e *Editor) handEdits(ctx context.Context, changes []patch.Change) []string {
	repo, ok := git.Open(ctx, e.dir)
	if !ok {
		return nil
	}
	paths, _ := repo.Uncommitted(ctx, patch.Paths(changes)) // If git cannot tell, it cannot commit either, and says so then.
	return paths
}

// describe says what the change would do.
func (t transition) describe(found findings) account {
	var a account
	for _, f := range t.families() {
		a = append(a, f.describe(found))
	}
	for _, change := range t.changes {
		if s := t.describeFile(change, found); s != nil {
			a = append(a, s)
		}
	}
	general := &section{}
	for _, trial := range found.models {
		general.add(trial.words())
	}
	general.add(essential, secretsToSet(found.unset)...)
	if len(found.handEdits) > 0 {
		general.add(essential, message.New("proposal.handEdits", "paths", post.InlineList(found.handEdits)))
	}
	if general.lines != nil {
		a = append(a, general)
	}
	return a
}

// describeFile returns nil for a manifest whose jobs live on, since their family is described.
func (t transition) describeFile(change patch.Change, found findings) *section {
	id, isManifest := workspace.JobID(change.Path)
	path := post.Inline(change.Path)
	s := &section{}
	switch {
	case len(jobsAt(t.after, change.Path)) > 0:
		return nil
	case isManifest && change.After == nil:
		was := jobsAt(t.before, change.Path)
		switch gone := t.deleted(was); {
		case len(gone) == len(was):
			s.heading = message.New("proposal.deletes", "job", post.Inline(id))
		case gone != nil:
			s.heading = message.New("proposal.dropsMembers", "jobs", post.InlineList(gone))
		default:
			return nil
		}
		return s
	case change.Path == workspace.SettingsPath:
		return describeSettings(t.before, t.after, found)
	case !strings.HasPrefix(change.Path, workspace.PromptsDir+"/"):
		return &section{heading: message.New("proposal.file", "path", path)}
	case strings.HasPrefix(change.Path, workspace.BuiltinDir+"/"):
		s.add(warning, message.New("proposal.ownInstructions", "path", path))
	case change.Path == workspace.UserPath:
		s.heading = message.New("proposal.aboutYou")
	case change.Path == workspace.StylePath:
		s.heading = message.New("proposal.style")
	default:
		s.heading = message.New("proposal.instructions", "path", path)
	}
	s.addTextChange(textOf(change.Before), textOf(change.After))
	return s
}

func textOf(file *string) string {
	if file == nil {
		return ""
	}
	return *file
}
