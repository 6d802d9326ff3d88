package command

import (
	"context"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

type quiet struct {
	Until []string `arg:"" help:"How long or until when: 2h, 15:00, monday. Or off."`
}

func (q quiet) Answer(ctx context.Context, c Caller) (answer Answer, err error) {
	var until time.Time
	said := message.New("quiet.off")
	if text := strings.TrimSpace(strings.Join(q.Until, " ")); !strings.EqualFold(text, "off") {
		if until, err = parseUntil(text, c.Now().In(c.Snapshot().Settings.Zone)); err != nil {
			return Answer{}, err
		}
		said = message.New("quiet.until", "time", c.moment(until.Truncate(time.Minute)))
	}
	out := struct {
		QuietUntil time.Time `json:"quietUntil,omitzero"`
	}{until}
	return Answer{View: view.View{c.text(said)}, JSON: out}, c.Quiet(ctx, c.User, until)
}

type discard struct {
	Job string `arg:"" help:"The job's id."`
}

func (d discard) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(d.Job)
	if err != nil {
		return Answer{}, err
	}
	var ids []string
	for _, job := range found.jobs {
		if !c.reads(job) {
			return Answer{}, message.Error("try.notYours", "job", job.ID)
		}
		ids = append(ids, job.ID)
	}
	count, err := c.Discard(ctx, ids...)
	said := message.New("quiet.discarded", "job", found.name, "count", count)
	return Answer{View: view.View{c.text(said)}, JSON: map[string]int{"discarded": count}}, err
}

type mute struct {
	Job   string   `arg:"" help:"The job's id, or all."`
	Until []string `arg:"" help:"How long or until when: 2h, 15:00, 2027-01-05 15:00."`
	Key   string   `help:"Only the alert with this key."`
	From  string   `placeholder:"TIME" help:"When it starts. A length then counts from there. Default: now."`
}

func (m mute) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(m.Job)
	if err != nil {
		return Answer{}, err
	}
	from := c.Now().In(chosen.zone)
	if m.From != "" {
		if from, err = parseUntil(m.From, from); err != nil {
			return Answer{}, err
		}
	}
	until, err := parseUntil(strings.Join(m.Until, " "), from)
	if err != nil {
		return Answer{}, err
	}
	mutes := []store.Mute{}
	for _, id := range chosen.ids {
		if m.Key != "" && c.Snapshot().Job(id).Spec.Alert == nil {
			return Answer{}, message.Error("quiet.noAlert", "job", id)
		}
		mutes = append(mutes, store.Mute{Job: id, Key: m.Key, From: from, Until: until, By: c.User})
	}
	subject := chosen.subject
	if m.Key != "" {
		subject = alertName(m.Job, m.Key)
	}
	return Answer{View: view.View{c.text(c.muteWords(subject, from, until))}, JSON: mutes}, c.Mute(ctx, mutes...)
}

func (c Caller) muteWords(subject message.Message, from, until time.Time) message.Message {
	end := c.moment(until.Truncate(time.Second))
	if from.After(c.Now()) {
		return message.New("quiet.mutedFrom", "subject", subject, "from", c.moment(from.Truncate(time.Second)), "time", end)
	}
	return message.New("quiet.muted", "subject", subject, "time", end)
}

// MutePost mutes the alerts that the post with this token has opened, and no others.
func (c Caller) MutePost(ctx context.Context, token, length string) (view.View, error) {
	if !c.isOwner() {
		return nil, message.Error("cmd.ownersOnly")
	}
	now := c.Now().In(c.Snapshot().Settings.Zone)
	until, err := parseUntil(length, now)
	if err != nil {
		return nil, err
	}
	alerts, err := jobs.Read(ctx, c.Engine, jobs.AlertsOfPost(token))
	if len(alerts) == 0 {
		return view.View{c.text(message.New("alertList.over"))}, err
	}
	var mutes []store.Mute
	for _, a := range alerts {
		mutes = append(mutes, store.Mute{Job: a.Job, Key: a.Key, From: now, Until: until, By: c.User})
	}
	return view.View{c.text(c.muteWords(message.New("quiet.thisAlert"), now, until))}, c.Mute(ctx, mutes...)
}

type unmute struct {
	Job string `arg:"" help:"The job's id, or all."`
	Key string `help:"Only the mute of the alert with this key."`
}

func (u unmute) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(u.Job)
	if err != nil {
		return Answer{}, err
	}
	found, err := c.Unmute(ctx, u.Key, chosen.ids...)
	said := message.New("quiet.notMuted", "subject", chosen.subject)
	if found {
		said = message.New("quiet.unmuted", "subject", chosen.subject)
	}
	return Answer{View: view.View{c.text(said)}, JSON: map[string]bool{"unmuted": found}}, err
}
