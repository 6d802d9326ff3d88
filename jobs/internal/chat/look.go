package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

type lookArguments struct{ Job, Source, Day, Find string }

// look is the tool that reads one source of the owner's own job. It handles nothing, and stores nothing.
func (t *turn) look(toolset *tool.Toolset) agent.Tool {
	return toolset.Outside(agent.NewTool("look", func(ctx context.Context, a lookArguments) (string, error) {
		job, err := t.snapshot.Find(a.Job)
		if err != nil {
			return "", err
		}
		if job.Owner != t.owner() {
			return "", fmt.Errorf("%s is another owner's job", job.ID)
		}
		s, day, err := sourceFor(job, a)
		if err != nil {
			return "", err
		}
		var r *run.Run
		means := run.Deps{DB: t.Writer.DB, Web: t.Web, MCP: t.MCP, Workers: t.Workers, Search: toolset.Search, Channels: t.Host.Channels}
		err = t.Writer.DB.Read(ctx, func(db *store.Reader) { r = run.Begin(db, means, t.snapshot, job, store.Run{}, t.Now()) })
		if err != nil {
			return "", err
		}
		reading := r.ReadOn(ctx, s, day)
		if reading.Err != nil {
			return "", reading.Err
		}
		found := toolset.Data(s.Name, cmp.Or(linesWith(reading, a.Find), prompts.Phrase("nothing")))
		return agent.Join(found, reading.Caveat().String()), nil
	}))
}

// sourceFor returns the source that the model means, which it need not name if there is only one, and the day, or zero.
func sourceFor(job *workspace.Job, a lookArguments) (*source.Source, time.Time, error) {
	at := slices.IndexFunc(job.Sources, func(s *source.Source) bool { return s.Name == a.Source || a.Source == "" && len(job.Sources) == 1 })
	if at < 0 {
		return nil, time.Time{}, fmt.Errorf("the sources of %s are [%s]", job.ID, strings.Join(slices.Sorted(maps.Keys(job.Spec.Sources)), ", "))
	}
	if a.Day == "" {
		return job.Sources[at], time.Time{}, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, a.Day, job.Zone)
	if err != nil {
		return nil, day, errors.New("day must be a date like 2027-01-05")
	}
	moved, isCalendar := job.Sources[at].OnDay(day)
	if !isCalendar {
		return nil, day, errors.New("day is only for a calendar")
	}
	return moved, day, nil
}

// linesWith returns the items, or else the lines of text, that have all of the words.
func linesWith(reading *source.Assessed, words string) string {
	var lines []string
	for _, item := range reading.Look.Items {
		lines = append(lines, string(item.Data))
	}
	if reading.Look.Text != "" && reading.Spec.Items == "" {
		lines = strings.Split(reading.Look.Text, "\n")
	}
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(strings.ToLower(line), word) })
	}
	return strings.Join(lines, "\n")
}
