package edit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// touched returns the jobs, as they would be, whose manifest or prompt file is changed.
func (t transition) touched() []*workspace.Job {
	paths := patch.Paths(t.changes)
	return slices.DeleteFunc(slices.Clone(t.after.Jobs), func(job *workspace.Job) bool {
		return !slices.Contains(paths, job.Path) && !slices.Contains(paths, "prompts/"+job.Spec.Payload.File)
	})
}

// describe says in Markdown what the change would do, for someone who will not read the diff.
func (e *Editor) describe(ctx context.Context, t transition) (string, error) {
	touched := t.touched()
	forecasts, err := e.engine.Forecast(ctx, t.after, touched, 30*24*time.Hour)
	if err != nil {
		return "", err
	}
	standings, err := e.engine.Standings(ctx)
	if err != nil {
		return "", err
	}
	var parts []string
	for i, job := range touched {
		parts = append(parts, t.describeJob(job, standings[job.ID].State, forecasts[i], e.engine.Now()))
	}
	for _, change := range t.changes {
		switch id, isJob := workspace.JobID(change.Path); {
		case isJob && change.After == nil:
			parts = append(parts, "Deletes the job "+quote(id)+".")
		case change.Path == workspace.SettingsPath:
			lines := slices.Concat([]string{"Changes the settings."}, calledOut(settingsPowers(t.before.Settings), settingsPowers(t.after.Settings)), t.settingsEffects())
			parts = append(parts, strings.Join(lines, "\n"))
		case strings.HasPrefix(change.Path, "prompts/builtin/"):
			parts = append(parts, "⚠️ Changes the bot's own instructions, in "+quote(change.Path)+".")
		case !isJob:
			parts = append(parts, "Changes "+quote(change.Path)+".")
		}
	}
	return strings.Join(parts, "\n\n"), nil
}

func (t transition) describeJob(job *workspace.Job, state store.JobState, forecast jobs.Forecast, now time.Time) string {
	verb, before := "Changes", t.before.Job(job.ID)
	var had []string
	switch {
	case before == nil:
		verb = "Adds"
	case before.Spec.Enabled && !job.Spec.Enabled:
		return strings.Join(append([]string{"Switches off the job " + quote(job.ID) + "."}, calledOut(jobPowers(before), jobPowers(job))...), "\n")
	case !before.Spec.Enabled && job.Spec.Enabled:
		verb = "Switches on"
	default:
		had = jobPowers(before)
	}
	lines := []string{fmt.Sprintf("%s the job %s: %s", verb, quote(job.ID), literal(oneLine(job.Spec.Description))), "- When: " + job.Timing()}
	lines[0] = strings.TrimSuffix(lines[0], ": ")
	var next []string
	for _, slot := range jobs.NextSlots(job, state, now, 3) {
		if slot.After(now) {
			next = append(next, slot.Format("Mon 2006-01-02 15:04"))
		} else {
			next = append(next, "at once")
		}
	}
	switch {
	case !job.Spec.Enabled:
		lines = append(lines, "- It is switched off, and does not run")
	case next != nil:
		lines = append(lines, "- Next runs: "+strings.Join(next, "; "))
	case job.Schedule != nil:
		lines = append(lines, "- ⚠️ That time has passed, so it will not run")
	}
	lines = append(lines, "- Each run: "+literal(job.Work()), "- Posts to: "+job.Destination())
	if forecast.MostPerDay.Tokens() == 0 {
		lines = append(lines, "- Cost: nothing, $0 a day")
	} else {
		lines = append(lines, fmt.Sprintf("- Cost: at most %s a day; likely %s in 30 days", view.Cost(forecast.MostPerDay), view.Cost(forecast.Likely)))
	}
	lines = append(lines, calledOut(had, jobPowers(job))...)
	return strings.Join(append(lines, t.unset(job.Needs(t.after.Settings))...), "\n")
}

// settingsEffects names what a change of settings takes away or needs, which no list of powers shows.
func (t transition) settingsEffects() (lines []string) {
	for _, owner := range t.before.Settings.Owners {
		if !t.after.Settings.IsOwner(owner) {
			lines = append(lines, "- ⚠️ "+owner+" is no longer an owner")
		}
	}
	if was, is := t.before.Settings.FirstOwner(), t.after.Settings.FirstOwner(); was != is && len(t.after.Settings.Owners) == 0 {
		lines = append(lines, "- ⚠️ No owner is left, so the bot must be paired again")
	} else if was != is {
		lines = append(lines, "- ⚠️ Jobs that name no owner pass from "+was+" to "+is+", with their records")
	}
	if zone := t.after.Settings.Zone.String(); zone != t.before.Settings.Zone.String() {
		lines = append(lines, "- Every schedule that names no zone of its own moves to "+zone+" time")
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(t.after.Settings.Providers)) {
		if variable := t.after.Settings.Providers[name].APIKeyEnv; variable != "" && variable != t.before.Settings.Providers[name].APIKeyEnv {
			names = append(names, variable)
		}
	}
	return append(lines, t.unset(names)...)
}

func (t transition) unset(names []string) (lines []string) {
	for _, name := range names {
		if t.after.Env.Get(name) == "" {
			lines = append(lines, fmt.Sprintf("- 🔑 %s is not set yet: run `vigil secret set %s` on the bot's machine", name, name))
		}
	}
	return lines
}

func calledOut(had, has []string) (lines []string) {
	for _, power := range has {
		if !slices.Contains(had, power) {
			lines = append(lines, "- ⚠️ New: "+power)
		}
	}
	return lines
}

// quote shows a value as code, on one line.
func quote(value string) string {
	return "`" + strings.NewReplacer("`", "'", "\n", " ⏎ ", "\r", "").Replace(value) + "`"
}
