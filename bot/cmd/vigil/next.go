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
)

type next struct {
	Job   string `arg:"" help:"The job's id."`
	From  string `placeholder:"TIME" help:"Give the slots after this time, such as 2027-01-05 15:00. Default: now."`
	Count int    `short:"n" default:"5" help:"How many slots to give."`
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
	job, err := snapshot.Find(n.Job)
	if err != nil {
		return command.Answer{}, err
	} else if job.Spec.Schedule == nil {
		return command.Answer{}, fmt.Errorf("%s has no slots, and runs %s: add a [schedule] to %s", job.ID, job.Timing(), job.Path)
	}
	at := time.Now().Truncate(time.Second)
	if n.From != "" {
		from, err := manifest.ParseMoment(n.From)
		if err != nil {
			return command.Answer{}, fmt.Errorf("--from: %w", err)
		}
		at = from.In(job.Zone)
	}
	slots := []string{}
	for more := job.Schedule != nil; more && len(slots) < n.Count; {
		if at, more = job.Schedule.After(at); more {
			slots = append(slots, at.Format(time.RFC3339))
		}
	}
	return command.Answer{View: view.View{view.Text(strings.Join(slots, "\n"))}, JSON: slots}, nil
}
