package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

type quiet struct {
	Until []string `arg:"" optional:"" help:"How long or until when: 2h, 15:00, monday. Or off. Default: say whether it is on."`
}

func (q quiet) Answer(ctx context.Context, c Caller) (Answer, error) {
	now := c.Now().In(c.Snapshot().Settings.Zone)
	until, err := jobs.Read(ctx, c.Engine, func(r *store.Reader) time.Time { return r.QuietUntil(c.User).In(now.Location()) })
	if err != nil {
		return Answer{}, err
	}
	var said message.Message
	text := strings.ToLower(strings.TrimSpace(strings.Join(q.Until, " ")))
	switch {
	case (text == "" || text == "off") && !until.After(now):
		until, said = time.Time{}, message.New("quiet.notOn")
	case text == "":
		said = message.New("quiet.on", "time", c.roughly(until))
	case text == "off":
		until, said = time.Time{}, message.New("quiet.off")
		err = c.Holds().Quiet(ctx, c.User, until)
	default:
		if until, err = parseUntil(text, now); err != nil {
			return Answer{}, err
		}
		said = message.New("quiet.until", "time", c.roughly(until))
		err = c.Holds().Quiet(ctx, c.User, until)
	}
	out := struct {
		QuietUntil time.Time `json:"quietUntil,omitzero"`
	}{until}
	return Answer{View: view.View{c.text(said)}, JSON: out}, err
}

type discard struct {
	Job string `arg:"" help:"The job's id, or all."`
}

func (d discard) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(d.Job)
	if err != nil {
		return Answer{}, err
	}
	snapshot := c.Snapshot()
	// What waits for a channel is as much its owner's as what waits for their DM, so all means the caller's own.
	ids := slices.DeleteFunc(chosen.ids, func(id string) bool {
		job := snapshot.Job(id)
		return job == nil || !c.reads(job) || chosen.all && !c.Shell && job.Owner != c.User
	})
	if len(ids) == 0 && !chosen.all {
		return Answer{}, message.Error("cmd.notYours", "job", chosen.subject)
	}
	count, err := c.Holds().Discard(ctx, ids...)
	said := message.New("quiet.discarded", "job", chosen.subject, "count", count)
	if count == 0 {
		said = message.New("quiet.noneHeld")
	}
	return Answer{View: view.View{c.text(said)}, JSON: map[string]int{"discarded": count}}, err
}

type mute struct {
	Job   string   `arg:"" help:"The job's id, or all."`
	Until []string `arg:"" help:"How long or until when: 2h, 15:00, 2027-01-05 15:00."`
	Key   string   `shown:"" placeholder:"KEY" help:"Only the alert with this key."`
	From  timeFlag `shown:"" placeholder:"TIME" help:"When it starts. A length then counts from there. Default: now."`
}

func (m mute) Answer(ctx context.Context, c Caller) (Answer, error) {
	chosen, err := c.choose(m.Job)
	if err != nil {
		return Answer{}, err
	}
	from := c.Now().In(chosen.zone)
	if m.From != "" && m.From != "now" {
		if from, err = parseUntil(string(m.From), from); err != nil {
			return Answer{}, err
		}
	}
	until, err := parseUntil(strings.Join(m.Until, " "), from)
	if err != nil {
		return Answer{}, err
	}
	mutes := []store.Mute{}
	for _, id := range chosen.ids {
		if job := c.Snapshot().Job(id); m.Key != "" && (job == nil || job.Spec.Alert == nil) {
			return Answer{}, message.Error("quiet.noAlert", "job", id)
		}
		mutes = append(mutes, store.Mute{Job: id, Key: m.Key, From: from, Until: until, By: c.actor()})
	}
	if m.Key == "" {
		answer := view.View{c.text(c.muteWords(chosen.subject, from, until))}
		if chosen.all {
			longer, err := jobs.Read(ctx, c.Engine, func(r *store.Reader) []store.Mute { return keepLonger(r, mutes) })
			if err != nil {
				return Answer{}, err
			}
			answer = append(answer, c.muteEntries(ctx, longer)...)
		}
		return Answer{View: answer, JSON: mutes}, c.Holds().Mute(ctx, mutes...)
	}
	open, err := c.alertsOf(ctx, c.Snapshot().Jobs...)
	if err != nil {
		return Answer{}, err
	}
	answer := view.View{c.text(c.muteWords(alertName(m.Job, m.Key), from, until))}
	if !slices.ContainsFunc(open, func(a alertInfo) bool { return a.Key == m.Key && slices.Contains(chosen.ids, a.Job) }) {
		answer = append(answer, c.note(message.New("quiet.unknownKey")))
	}
	return Answer{View: answer, JSON: mutes}, c.Holds().Mute(ctx, mutes...)
}

// keepLonger extends each mute to the end of one that it would cut short, and returns those that it has extended.
func keepLonger(r *store.Reader, mutes []store.Mute) (extended []store.Mute) {
	for i, m := range mutes {
		if until := r.Mutes(m.Job).Of("").Until(m.Until); !until.IsZero() {
			mutes[i].Until = until.In(m.Until.Location())
			extended = append(extended, mutes[i])
		}
	}
	return extended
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
		mutes = append(mutes, store.Mute{Job: a.Job, Key: a.Key, From: now, Until: until, By: c.actor()})
	}
	return view.View{c.text(c.muteWords(message.New("quiet.thisAlert"), now, until))}, c.Holds().Mute(ctx, mutes...)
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
	found, err := c.Holds().Unmute(ctx, u.Key, chosen.ids...)
	said := message.New("quiet.notMuted", "subject", chosen.subject)
	if found {
		said = message.New("quiet.unmuted", "subject", chosen.subject)
	}
	return Answer{View: view.View{c.text(said)}, JSON: map[string]bool{"unmuted": found}}, err
}
