package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// The past holds pastJobs hourly jobs. Each calls the model and posts at one slot in postEvery.
const pastJobs, postEvery = 10, 6

// year compares a day's database with a year's, under a retention that keeps the year.
func (b *bench) year(ctx context.Context) (table, error) {
	t := labelled("Growth with time", "Days", "Records kept", "Messages", "Database", "Restart to connected",
		"`vigil why JOB`", "`vigil usage 365`", "From a chat message to its model call")
	for _, days := range []int{1, sized(b, 365, 2)} {
		cells, err := b.aged(ctx, days)
		if err != nil {
			return t, err
		}
		t.addColumn(cells...)
	}
	return t, nil
}

func (b *bench) aged(ctx context.Context, days int) (cells []string, err error) {
	site, err := b.newSite(b.binaries[today], manifestsOf(pastJobs, watcher))
	if err != nil {
		return nil, err
	}
	defer site.close(&err)
	if err := site.Write(workspace.SettingsPath, site.Settings()+"retention = \"366d\"\n"); err != nil {
		return nil, err
	}
	records, messages, err := storePast(ctx, site.World, days)
	if err != nil {
		return nil, err
	}
	path, err := site.SQLiteFile()
	if err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	cells = []string{number(days), number(records), number(messages), mebibytes(float64(file.Size()))}
	for _, measure := range []func(int) (time.Duration, error){
		func(int) (time.Duration, error) { return site.restart(ctx) },
		func(int) (time.Duration, error) { return site.shell(ctx, "why", "job0") },
		func(int) (time.Duration, error) { return site.shell(ctx, "usage", "365") },
		func(int) (time.Duration, error) { return site.chat(ctx) },
	} {
		samples, err := repeat(b.runs, measure)
		if err != nil {
			return nil, err
		}
		cells = append(cells, samples.String())
	}
	return cells, nil
}

// shell times a command from the start of its process to the end.
func (s *site) shell(ctx context.Context, args ...string) (time.Duration, error) {
	began := time.Now()
	_, err := s.CommandOutput(ctx, s.binary, args...)
	return time.Since(began), err
}

// storePast fills a workspace's database as so many days of use would, and counts what pruning leaves.
func storePast(ctx context.Context, world *rig.World, days int) (records, messages int, err error) {
	db, err := world.OpenStore(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	const day = 24 * time.Hour
	now := time.Now().UTC()
	for ago := days; ago > 0; ago-- {
		if err := db.Write(ctx, func(w *store.Tx) { messages += storeDay(w, now.Add(-time.Duration(ago)*day)) }); err != nil {
			return 0, 0, err
		}
	}
	if err := db.Prune(ctx, now, 366*day); err != nil {
		return 0, 0, err
	}
	err = db.Read(ctx, func(r *store.Reader) {
		for job := range pastJobs {
			records += len(r.History(fmt.Sprint("job", job), 24*days))
		}
	})
	return records, messages, err
}

// storeDay returns how many messages it has stored. The summary leaves the day's last few turns uncovered.
func storeDay(w *store.Tx, start time.Time) (messages int) {
	const owner, uncovered = slacktest.Owner, 8
	for slot := range 24 * pastJobs {
		job, hour := fmt.Sprint("job", slot%pastJobs), slot/pastJobs
		at := start.Add(time.Duration(hour) * time.Hour)
		run := store.Run{Run: record.Run{Job: job, Trigger: record.BySchedule, ScheduledAt: at, StartedAt: at}}
		run.Verdict = record.Silent.For(record.When, message.Quote("len(news.new) > 0 is false: len(news.new) = 0"))
		tally := record.Tally{Job: job, Kind: record.IsolatedWork, Runs: 1, Saved: 1}
		if hour%postEvery == 0 {
			run.Verdict = record.Verdict{Outcome: record.Posted, Detail: message.Text{Message: message.Quote("len(news.new) > 0 is true: len(news.new) = 3")}}
			run.Model, run.Text, run.Usage = "fake/small", words(30), record.NewUsage(900, 0, 60, 0, 0.0001)
			tally.Saved, tally.Calls, tally.Usage = 0, 1, run.Usage
			w.AddMessage(store.ChatMessage{Session: store.ToldSession(owner), Owner: owner, Role: store.Told, Job: job, At: at, Text: run.Text})
			messages++
		}
		run.ID = w.AddRun(run)
		w.SaveRun(run)
		w.AddTally(store.DayOf(at), tally)
	}
	session := store.MainSession(owner)
	for turn := range turnsADay {
		at := start.Add(time.Duration(turn) * time.Hour)
		w.AddMessage(store.ChatMessage{Session: session, Owner: owner, Role: store.User, At: at, Text: question(turn)})
		id := w.AddMessage(store.ChatMessage{Session: session, Owner: owner, Role: store.Assistant, At: at, Text: chatAnswer})
		if turn == turnsADay-uncovered {
			w.SaveSummary(session, words(300), w.Transcript(session, 0).Through, id)
		}
	}
	return messages + 2*turnsADay
}
