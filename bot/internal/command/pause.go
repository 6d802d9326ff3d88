package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

type pause struct {
	Job   string   `arg:"" help:"The job's id, or all."`
	Until []string `arg:"" optional:"" help:"How long or until when: 2h, 3d, 2027-01-05, 2027-01-05 15:00 or monday. Default: until resumed."`
}

func (p pause) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(p.Job)
	if err != nil {
		return Answer{}, err
	}
	text := strings.TrimSpace(strings.Join(p.Until, " "))
	if text == "" {
		return c.pause(ctx, chosen, store.Forever(), message.New("pause.forever", "subject", chosen.subject))
	}
	until, err := parseUntil(text, c.Now().In(chosen.zone))
	if err != nil {
		return Answer{}, err
	}
	return c.pause(ctx, chosen, until, message.New("pause.until", "subject", chosen.subject, "time", c.roughly(until)))
}

type resume struct {
	Job string `arg:"" help:"The job's id, or all."`
}

func (r resume) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(r.Job)
	if err != nil {
		return Answer{}, err
	}
	return c.pause(ctx, chosen, time.Time{}, message.New("pause.resumed", "subject", chosen.subject))
}

// choice is the jobs that a name stands for.
type choice struct {
	ids     []string
	all     bool
	subject message.Message
	// zone is the one in which a date or a weekday is read.
	zone *time.Location
	// offIn is the file that switches the named job off, or "".
	offIn string
}

func (c Caller) choose(name string) (choice, error) {
	if name == workspace.All {
		snapshot := c.Snapshot()
		all := choice{ids: []string{}, all: true, subject: message.New("pause.everyJob"), zone: snapshot.Settings.Zone}
		for _, job := range snapshot.Jobs {
			all.ids = append(all.ids, job.ID)
		}
		return all, nil
	}
	found, err := c.find(name)
	if err != nil {
		return choice{}, err
	}
	first := found.jobs[0]
	named := choice{subject: message.Quote(found.name), zone: first.Zone}
	for _, job := range found.jobs {
		named.ids = append(named.ids, job.ID)
	}
	if !first.Spec.Enabled {
		named.offIn = first.Path
	}
	return named, nil
}

func (c Caller) pause(ctx context.Context, chosen choice, until time.Time, change message.Message) (Answer, error) {
	said := message.New("pause.done", "change", change)
	if chosen.offIn != "" {
		said = message.New("pause.butOff", "change", change, "path", chosen.offIn)
	}
	out := struct {
		Jobs        []string  `json:"jobs"`
		PausedUntil time.Time `json:"pausedUntil,omitzero"`
	}{chosen.ids, until}
	ids := chosen.ids
	if chosen.all && !until.IsZero() { // Pausing everything shortens no pause.
		statuses, err := c.Reports().JobStatuses(ctx)
		if err != nil {
			return Answer{}, err
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return statuses[id].State.PausedUntil.After(until) })
	}
	return Answer{View: view.View{c.text(said)}, JSON: out}, c.Holds().Pause(ctx, c.actor(), until, ids...)
}
