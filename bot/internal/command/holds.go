package command

import (
	"context"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// holdsInfo is what keeps a job's posts back.
type holdsInfo struct {
	HeldUntil time.Time    `json:"heldUntil,omitzero"`
	Mutes     []store.Mute `json:"mutes,omitempty"`
}

func (c Caller) holdsOf(ctx context.Context, job *workspace.Job) (holdsInfo, error) {
	return jobs.Read(ctx, c.Engine, func(r *store.Reader) (holds holdsInfo) {
		for _, p := range r.HeldPosts() {
			if p.Job == job.ID {
				holds.HeldUntil = p.Due.In(job.Zone)
			}
		}
		holds.Mutes = c.mutesOf(r, job)
		return holds
	})
}

// mutesOf returns a job's mutes that have not ended, as the caller may see them.
func (c Caller) mutesOf(r *store.Reader, job *workspace.Job) (mutes []store.Mute) {
	for _, m := range r.Mutes(job.ID) {
		if m.Until.After(c.Now()) && (m.Key == "" || c.seesKeys(job)) {
			m.From, m.Until = m.From.In(job.Zone), m.Until.In(job.Zone)
			mutes = append(mutes, m)
		}
	}
	return mutes
}

func (c Caller) muteEntries(ctx context.Context, mutes []store.Mute) (entries view.View) {
	for _, m := range mutes {
		muted := c.by(ctx, c.muteWords(alertName(m.Job, m.Key), m.From, m.Until), m.By)
		entries = append(entries, view.Entry{Tone: view.Waiting, Title: c.say(muted)})
	}
	return entries
}

// holdEntries shows the pauses and mutes that these jobs are under, and who asked for each.
func (c Caller) holdEntries(ctx context.Context, of ...*workspace.Job) (entries view.View, err error) {
	var infos []jobInfo
	mutes, err := jobs.Read(ctx, c.Engine, func(r *store.Reader) (mutes []store.Mute) {
		infos = nil
		for _, job := range of {
			infos = append(infos, c.describe(job, jobs.JobStatus{State: r.Job(job.ID)}))
			mutes = append(mutes, c.mutesOf(r, job)...)
		}
		return mutes
	})
	for _, info := range infos {
		if info.State == paused {
			pause := titled(message.Quote(info.ID), c.by(ctx, info.coming(c.Now()), info.PausedBy))
			entries = append(entries, view.Entry{Tone: view.Waiting, Title: c.say(pause)})
		}
	}
	return append(entries, c.muteEntries(ctx, mutes)...), err
}

func (c Caller) muteWords(subject message.Message, from, until time.Time) message.Message {
	if from.After(c.Now()) {
		return message.New("quiet.mutedFrom", "subject", subject, "from", c.roughly(from), "time", c.roughly(until))
	}
	return message.New("quiet.muted", "subject", subject, "time", c.roughly(until))
}
