package openclaw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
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

// View shows the report. What holds for several jobs is said once.
func (r Report) View() view.View {
	var notes, advice groups
	for _, job := range r.Jobs {
		for _, note := range job.Notes {
			notes.add(note, job.ID)
		}
	}
	for _, a := range r.Advice {
		advice.add(a.Text, a.Job)
	}
	v := view.View{view.Heading(r.headline())}
	for _, job := range r.Jobs {
		own := slices.DeleteFunc(slices.Clone(job.Notes), func(note string) bool { return len(notes.jobs[note]) > 1 })
		entry := view.Entry{Tone: view.Good, Title: job.Path + ": " + job.Schedule, Lines: slices.Concat(job.OffBecause, own)}
		if !job.Enabled {
			entry.Tone, entry.Title = view.Warning, entry.Title+" (switched off)"
		}
		v = append(v, entry)
	}
	v = section(v, "What differs for several jobs", notes.entries(2))
	var skipped view.View
	for _, s := range r.Skipped {
		skipped = append(skipped, view.Entry{Tone: view.Quiet, Title: s.Name, Lines: []string{s.Reason}})
	}
	v = section(v, "Not imported", skipped)
	for _, note := range r.Notes {
		v = append(v, view.Text(note))
	}
	return section(v, "What could cost less", advice.entries(1))
}

func (r Report) headline() string {
	switch on := len(slices.DeleteFunc(slices.Clone(r.Jobs), func(j Job) bool { return !j.Enabled })); len(r.Jobs) {
	case 0:
		return "Imported no jobs from " + r.Source
	case 1:
		return "Imported 1 job from " + r.Source
	default:
		return fmt.Sprintf("Imported %d jobs from %s: %d on, %d off", len(r.Jobs), r.Source, on, len(r.Jobs)-on)
	}
}

func section(v view.View, heading view.Heading, blocks view.View) view.View {
	if len(blocks) == 0 {
		return v
	}
	return append(append(v, heading), blocks...)
}

// groups gathers the jobs that share a sentence, in the order first seen.
type groups struct {
	texts []string
	jobs  map[string][]string
}

func (g *groups) add(text, job string) {
	if g.jobs == nil {
		g.jobs = map[string][]string{}
	}
	if g.jobs[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.jobs[text] = append(g.jobs[text], job)
}

func (g *groups) entries(leastJobs int) (v view.View) {
	for _, text := range g.texts {
		if len(g.jobs[text]) >= leastJobs {
			v = append(v, view.Entry{Title: strings.Join(g.jobs[text], ", "), Lines: []string{text}})
		}
	}
	return v
}

func scheduleWords(job *workspace.Job) string {
	if job.Schedule == nil {
		return "no schedule"
	}
	return job.Schedule.String()
}

// sentence gives a clause that starts in ASCII a capital and a full stop.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }
