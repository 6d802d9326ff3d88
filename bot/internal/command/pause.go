package command

import (
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

type pause struct {
	Job string `arg:"" help:"The job's id, or all."`
	For string `arg:"" optional:"" help:"How long, such as 2h or 3d. Default: until resumed."`
}

func (p pause) Answer(ctx context.Context, c Caller) (Answer, error) {
	if p.For == "" {
		return c.pauseUntil(ctx, p.Job, store.Forever(), "paused until resumed")
	}
	length, err := manifest.ParseDuration(p.For)
	if err != nil {
		return Answer{}, err
	} else if length == 0 {
		return Answer{}, errors.New("a pause of no length does nothing: give one like 2h, or none to pause until resumed")
	}
	until := c.Now().Add(length.Std()).In(c.Snapshot().Settings.Zone)
	return c.pauseUntil(ctx, p.Job, until, "paused until "+view.Moment(until, c.Now()))
}

type resume struct {
	Job string `arg:"" help:"The job's id, or all."`
}

func (r resume) Answer(ctx context.Context, c Caller) (Answer, error) {
	return c.pauseUntil(ctx, r.Job, time.Time{}, "resumed")
}

func (c Caller) pauseUntil(ctx context.Context, name string, until time.Time, words string) (Answer, error) {
	chosen, subject := c.Snapshot().Jobs, "Every job"
	if name != workspace.All {
		job, err := c.find(name)
		if err != nil {
			return Answer{}, err
		}
		if chosen, subject = []*workspace.Job{job}, job.ID; !job.Spec.Enabled {
			words += ", but switched off by enabled = false in " + job.Path
		}
	}
	out := struct {
		Jobs        []string  `json:"jobs"`
		PausedUntil time.Time `json:"pausedUntil,omitzero"`
	}{[]string{}, until}
	err := c.Change(ctx, func(w *store.Tx) {
		for _, job := range chosen {
			w.Pause(job.ID, until)
			out.Jobs = append(out.Jobs, job.ID)
		}
	})
	return Answer{View: view.View{view.Text(subject + " is " + words + ".")}, JSON: out}, err
}
