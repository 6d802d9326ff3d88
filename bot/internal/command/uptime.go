package command

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// pastInfo is `alerts --since`.
type pastInfo struct {
	Ended []store.EndedAlert `json:"ended"`
	Jobs  []uptimeInfo       `json:"jobs"`
}

// uptimeInfo is how much of some time a job has had no open alert, from 0 to 1.
type uptimeInfo struct {
	Job   string  `json:"job"`
	Share float64 `json:"share"`
}

func (c Caller) pastAlerts(ctx context.Context, length string) (Answer, error) {
	const maxShown = 50
	since, err := c.ago(length)
	if err != nil {
		return Answer{}, err
	}
	now, out := c.Now(), pastInfo{Ended: []store.EndedAlert{}, Jobs: []uptimeInfo{}}
	var states map[string]store.JobState
	spells, err := jobs.Read(ctx, c.Engine, func(r *store.Reader) []store.EndedAlert {
		states = r.Jobs()
		spells := r.EndedAlerts(since)
		for _, a := range r.Alerts() {
			if a.IsOpen() {
				spells = append(spells, store.EndedAlert{Job: a.Job, Since: a.Since})
			}
		}
		return spells
	})
	byJob := map[string][]store.EndedAlert{}
	for _, spell := range spells {
		byJob[spell.Job] = append(byJob[spell.Job], spell)
		if job := c.Snapshot().Job(spell.Job); job != nil && !spell.Until.IsZero() {
			spell.Since, spell.Until = spell.Since.In(job.Zone), spell.Until.In(job.Zone)
			if !c.seesKeys(job) {
				spell.Key = ""
			}
			out.Ended = append(out.Ended, spell)
		}
	}
	var shares view.Fields
	for _, job := range c.Snapshot().Jobs {
		if first := states[job.ID].Progress.FirstRun; job.Spec.Alert != nil && !first.IsZero() {
			share := shareWithout(byJob[job.ID], slices.MaxFunc([]time.Time{since, first}, time.Time.Compare), now)
			out.Jobs = append(out.Jobs, uptimeInfo{Job: job.ID, Share: share})
			shares = append(shares, view.Field{Label: job.ID, Value: fmt.Sprintf("%.2f%%", math.Floor(share*10_000)/100)})
		}
	}
	answer := view.View{c.heading(message.New("alertList.ended"))}
	if earlier := len(out.Ended) - maxShown; earlier > 0 {
		answer = append(answer, c.note(message.New("replay.earlier", "count", earlier)))
	}
	for _, a := range out.Ended[max(len(out.Ended)-maxShown, 0):] {
		lasted := message.New("alertList.lasted", "time", c.moment(a.Since.Truncate(time.Second)), "lasted", message.Length(a.Until.Sub(a.Since).Round(time.Second)))
		answer = append(answer, view.Entry{Tone: view.Quiet, Title: c.say(alertName(a.Job, a.Key)), Lines: []string{c.say(lasted)}})
	}
	if len(out.Ended) == 0 {
		answer = append(answer, c.note(message.New("alertList.noneEnded")))
	}
	if shares != nil {
		answer = append(answer, c.heading(message.New("alertList.shares")), shares)
	}
	return Answer{View: answer, JSON: out}, err
}

// shareWithout returns how much of the time from then to now no spell covers. One with no end lasts until now.
func shareWithout(spells []store.EndedAlert, from, now time.Time) float64 {
	slices.SortFunc(spells, func(a, b store.EndedAlert) int { return a.Since.Compare(b.Since) })
	var covered time.Duration
	reached := from
	for _, spell := range spells {
		start, end := slices.MaxFunc([]time.Time{spell.Since, reached}, time.Time.Compare), cmp.Or(spell.Until, now)
		if end.After(start) {
			covered, reached = covered+end.Sub(start), end
		}
	}
	return 1 - float64(covered)/float64(max(now.Sub(from), 1))
}
