package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

type next struct {
	Job   string `arg:"" help:"The job's id."`
	From  string `placeholder:"TIME" help:"List the runs after this time, such as 2027-01-05 15:00. Default: now."`
	Count int    `short:"n" default:"5" help:"How many runs to list."`
}

func (n next) answer(_ context.Context, sh *shell) (command.Answer, error) {
	const most = 100_000
	if n.Count < 1 || n.Count > most {
		return command.Answer{}, errors.New("-n takes a number from 1 to 100000")
	}
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	jobs, err := snapshot.FindAll(n.Job)
	if err != nil {
		return command.Answer{}, err
	}
	var lines []string
	byJob := map[string][]string{}
	for _, job := range jobs {
		slots, err := n.slotsOf(job)
		if err != nil {
			return command.Answer{}, err
		}
		if !command.NamesFamily(n.Job, job) {
			return command.Answer{View: view.View{view.Text(strings.Join(slots, "\n"))}, JSON: slots}, nil
		}
		byJob[job.ID] = slots
		for _, slot := range slots {
			lines = append(lines, slot+" "+job.ID)
		}
	}
	return command.Answer{View: view.View{view.Text(strings.Join(lines, "\n"))}, JSON: byJob}, nil
}

func (n next) slotsOf(job *workspace.Job) ([]string, error) {
	if job.Spec.Schedule == nil {
		return nil, fmt.Errorf("%s has no slots, and runs %s: add a [schedule] to %s", job.ID, job.TimingWords().String(), job.Path)
	}
	at := time.Now().Truncate(time.Second)
	if n.From != "" {
		from, err := manifest.ParseMoment(n.From)
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		at = from.In(job.Zone)
	}
	slots := []string{}
	for job.Schedule != nil && len(slots) < n.Count {
		slot, found := job.Schedule.After(at)
		if !found {
			break
		}
		slots = append(slots, slot.Format(time.RFC3339))
		at = slot
	}
	return slots, nil
}
