package command

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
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
	until, err := pauseEnd(text, c.Now().In(chosen.zone))
	if err != nil {
		return Answer{}, err
	}
	return c.pause(ctx, chosen, until, message.New("pause.until", "subject", chosen.subject, "time", c.moment(until)))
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
	subject message.Message
	// zone is the one in which a date or a weekday is read.
	zone *time.Location
	// offIn is the file that switches the named job off, or "".
	offIn string
}

func (c Caller) choose(name string) (choice, error) {
	if name == workspace.All {
		snapshot := c.Snapshot()
		all := choice{ids: []string{}, subject: message.New("pause.everyJob"), zone: snapshot.Settings.Zone}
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
	return Answer{View: view.View{c.text(said)}, JSON: out}, c.Pause(ctx, until, chosen.ids...)
}

// pauseEnd reads a duration, or a day with or without a time, in the zone of now. A day alone means its start.
func pauseEnd(text string, now time.Time) (time.Time, error) {
	words := strings.Fields(strings.ToLower(plainDashes(text)))
	if len(words) > 1 && (words[0] == "until" || words[0] == "for") {
		words = words[1:]
	}
	if length, err := manifest.ParseDuration(strings.Join(words, " ")); err == nil {
		if length == 0 {
			return time.Time{}, message.Error("pause.zeroLength")
		}
		return now.Add(length.Std()), nil
	}
	if _, err := strconv.Atoi(words[0]); err == nil && len(words) == 1 {
		return time.Time{}, message.Error("pause.noUnit", "text", strconv.Quote(text))
	}
	if days, named := daysUntil(words[0], now.Weekday()); named {
		words[0] = time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	moment, err := manifest.ParseMoment(strings.Join(words, " "))
	if err != nil {
		return time.Time{}, message.Error("pause.unreadable", "text", strconv.Quote(text))
	}
	until := moment.In(now.Location())
	if !until.After(now) {
		return time.Time{}, message.Error("pause.past", "time", view.Moment(until, now))
	}
	return until, nil
}

// daysUntil reads a day's name in English or Chinese. A weekday is the next one, never today.
func daysUntil(name string, today time.Weekday) (days int, named bool) {
	switch name {
	case "today", "今天":
		return 0, true
	case "tomorrow", "明天":
		return 1, true
	}
	numerals := []string{"日", "一", "二", "三", "四", "五", "六"}
	for days := 1; days <= 7; days++ {
		weekday := (today + time.Weekday(days)) % 7
		english := strings.ToLower(weekday.String())
		if len(name) >= 3 && strings.HasPrefix(english, name) {
			return days, true
		}
		for _, week := range []string{"週", "周", "星期", "禮拜", "礼拜"} {
			if name == week+numerals[weekday] || weekday == time.Sunday && name == week+"天" {
				return days, true
			}
		}
	}
	return 0, false
}
