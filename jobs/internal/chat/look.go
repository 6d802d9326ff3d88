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
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/source"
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
		s, err := sourceFor(job, a)
		if err != nil {
			return "", err
		}
		seen, err := t.Assess(ctx, t.snapshot, job, []*source.Source{s})
		if err != nil {
			return "", err
		}
		look := seen[0]
		if look.Err != nil {
			return "", look.Err
		}
		found := toolset.Data(s.Name, cmp.Or(linesWith(look, a.Find), prompts.Phrase("nothing"))).Text
		for _, warning := range look.Look.Warnings {
			found = agent.Join(found, warning.Message.String())
		}
		return found, nil
	}))
}

// sourceFor returns the source that the model means, which it need not name if there is only one.
func sourceFor(job *workspace.Job, a lookArguments) (*source.Source, error) {
	at := slices.IndexFunc(job.Sources, func(s *source.Source) bool { return s.Name == a.Source || a.Source == "" && len(job.Sources) == 1 })
	if at < 0 {
		return nil, fmt.Errorf("the sources of %s are [%s]", job.ID, strings.Join(slices.Sorted(maps.Keys(job.Spec.Sources)), ", "))
	}
	if a.Day == "" {
		return job.Sources[at], nil
	}
	day, err := time.ParseInLocation(time.DateOnly, a.Day, job.Zone)
	if err != nil {
		return nil, errors.New("day must be a date like 2027-01-05")
	}
	moved, isCalendar := job.Sources[at].OnDay(day)
	if !isCalendar {
		return nil, errors.New("day is only for a calendar")
	}
	return moved, nil
}

// linesWith returns the items, or else the lines of text, that have all of the words.
func linesWith(look *source.Assessed, words string) string {
	var lines []string
	for _, item := range look.Look.Items {
		lines = append(lines, string(item.Data))
	}
	if look.Look.Text != "" && look.Spec.Items == "" {
		lines = strings.Split(look.Text(), "\n")
	}
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(strings.ToLower(line), word) })
	}
	return strings.Join(lines, "\n")
}
