package openclaw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

// Report is what an import did. It holds no secret.
type Report struct {
	Source  string    `json:"source"`
	Jobs    []Job     `json:"jobs"`
	Skipped []Skipped `json:"skipped"`
	// Notes concern the import as a whole.
	Notes  []string `json:"notes"`
	Advice []Advice `json:"advice"`
	// Settings names the tables that were added to the settings, and Keys the variables that are yet to be set.
	Settings []string `json:"settings,omitempty"`
	Keys     []string `json:"keys,omitempty"`
	// DryRun says that nothing was written.
	DryRun bool `json:"dryRun,omitempty"`
}

// Job is a job that got a manifest.
type Job struct {
	ID string `json:"id"`
	// Name is OpenClaw's.
	Name string `json:"name"`
	Path string `json:"path"`
	// Prompt is the file that holds the job's text or checklist, if one does.
	Prompt   string `json:"prompt,omitempty"`
	Enabled  bool   `json:"enabled"`
	Schedule string `json:"schedule"`
	// Lacks names what keeps the job from working.
	Lacks []string `json:"lacks,omitempty"`
	// Monthly is the forecast for 30 days of a job that is on. The caller fills it in.
	Monthly *record.Usage `json:"monthly,omitempty"`
	// OffBecause says why the job arrived switched off, and what to do. Notes say what else differs.
	OffBecause []string `json:"offBecause,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Skipped is a job that got no manifest.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Advice is a way to make a job cheaper.
type Advice struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

// View shows the report: one table, and then each sentence once, under the jobs for which it holds.
func (r Report) View() view.View {
	summary := view.Table{Header: []string{"Job", "State", "Lacks", "A month"}}
	var hints, notes, skipped, advice groups
	for _, job := range r.Jobs {
		state, cost := "off", ""
		if job.Enabled {
			state = "on"
		}
		if job.Monthly != nil {
			cost = view.Cost(*job.Monthly)
		}
		summary.Rows = append(summary.Rows, []string{job.ID, state, strings.Join(job.Lacks, ", "), cost})
		hints.add(job.ID, job.OffBecause...)
		notes.add(job.ID, job.Notes...)
	}
	for _, s := range r.Skipped {
		skipped.add(s.Name, s.Reason)
	}
	for _, a := range r.Advice {
		advice.add(a.Job, a.Text)
	}
	v := view.View{view.Heading(r.headline())}
	if len(r.Jobs) > 0 {
		v = append(v, summary, view.Note("A cost counts one model call a run. Each use of a tool takes another, and reuse saves some."))
	}
	if len(r.Settings) > 0 {
		v = append(v, view.Text("New in "+workspace.SettingsPath+": "+strings.Join(r.Settings, ", ")+"."))
	}
	if len(r.Keys) > 0 {
		v = append(v, view.Heading("Keys to set"), view.Code("vigil secret set "+strings.Join(r.Keys, "\nvigil secret set ")))
	}
	v = slices.Concat(v, hints.under("Switched off: mend this, then remove enabled = false"), notes.under("What differs"), skipped.under("Not imported"))
	for _, note := range r.Notes {
		v = append(v, view.Text(note))
	}
	return append(v, advice.under("What could cost less")...)
}

func (r Report) headline() string {
	did := "Imported"
	if r.DryRun {
		did = "Would import"
	}
	if len(r.Jobs) == 0 {
		return did + " no jobs from " + r.Source
	}
	on := len(slices.DeleteFunc(slices.Clone(r.Jobs), func(j Job) bool { return !j.Enabled }))
	return fmt.Sprintf("%s %s from %s: %d on, %d off", did, view.Count(len(r.Jobs), "job"), r.Source, on, len(r.Jobs)-on)
}

// group is a sentence, and the jobs for which it holds.
type group struct {
	text string
	jobs []string
}

// groups are in the order first seen.
type groups []group

func (g *groups) add(job string, texts ...string) {
	for _, text := range texts {
		if at := slices.IndexFunc(*g, func(seen group) bool { return seen.text == text }); at >= 0 {
			(*g)[at].jobs = append((*g)[at].jobs, job)
		} else {
			*g = append(*g, group{text, []string{job}})
		}
	}
}

// under shows the sentences under a heading, or nothing if there are none.
func (g groups) under(heading view.Heading) (v view.View) {
	for i, each := range g {
		entry := view.Entry{Title: strings.Join(each.jobs, ", ")}
		if i == 0 {
			v = append(v, heading)
		} else if slices.Equal(each.jobs, g[i-1].jobs) {
			entry, v = v[len(v)-1].(view.Entry), v[:len(v)-1]
		}
		entry.Lines = append(entry.Lines, each.text)
		v = append(v, entry)
	}
	return v
}

// sentence gives a clause that starts in ASCII a capital and a full stop.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }
