package main

import (
	"context"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/manifests"
)

const (
	// turnsADay is how many questions the owner asks in a day.
	turnsADay = 20
	// heartbeat is the id of the shipped heartbeat.
	heartbeat = "heartbeat"
	// step is the shortest interval of a shipped job.
	step = 10 * time.Minute
)

// day counts a day of the shipped heartbeat and four jobs, which is what the peers' figures describe.
func (b *bench) day(ctx context.Context) (table, error) {
	t := backgroundTable()
	spent, err := b.liveDay(ctx, weekday{jobs: []string{heartbeat, "summary", "agenda", "news", "release"}})
	beats := spent.jobs[heartbeat].calls
	t.addCounts("A day: the shipped heartbeat's model calls", beats, beats-spent.repeats.calls)
	t.addCounts("That day's tokens, with four jobs and the summaries", spent.total().tokens, spent.floor().tokens)
	return t, err
}

// shipped counts a day with every shipped job switched on.
func (b *bench) shipped(ctx context.Context) (table, error) {
	t := table{title: "A day of all shipped jobs"}
	spent, err := b.liveDay(ctx, weekday{jobs: shippedJobs()})
	t.add("", "Calls", "Input tokens")
	for _, job := range append(shippedJobs(), summaries) {
		t.addCost(job, spent.jobs[job])
	}
	t.addCost("**All**", spent.total())
	return t, err
}

// gates counts a day of the heartbeat alone, with no reuse and with one line of its manifest changed.
func (b *bench) gates(ctx context.Context) (table, error) {
	t := table{title: "A day of the heartbeat without `reuse`"}
	t.add("With the line", "Calls", "Input tokens")
	for _, line := range []string{
		`contextTokens = 500`,
		`contextTokens = 1000`,
		`when = 'chat.idle < duration("2h") || len(watches) > 0'`,
		`when = 'chat.idle < duration("30m") || len(watches) > 0'`,
		`when = 'len(watches) > 0'`,
	} {
		key, _, _ := strings.Cut(line, " ")
		spent, err := b.liveDay(ctx, weekday{jobs: []string{heartbeat}, without: []string{"reuse", key}, with: line})
		if err != nil {
			return t, err
		}
		t.addCost("`"+strings.ReplaceAll(line, "|", `\|`)+"`", spent.jobs[heartbeat])
	}
	return t, nil
}

// weekday is a day of shipped jobs and of chat. Only the heartbeat's turns can be repeats.
type weekday struct {
	// jobs are the ids of the shipped jobs that are switched on.
	jobs []string
	// without names top-level keys to take out of the heartbeat's manifest. with is a line to add.
	without []string
	with    string
}

// shippedJobs returns the ids of all shipped jobs.
func shippedJobs() []string {
	names, _ := fs.Glob(manifests.Files, "*.toml") // The pattern is valid.
	var ids []string
	for _, name := range names {
		if name != "settings.toml" {
			ids = append(ids, strings.TrimSuffix(name, ".toml"))
		}
	}
	return ids
}

// liveDay counts a day. Another comes first, uncounted, to fill the session and show each source once.
func (b *bench) liveDay(ctx context.Context, day weekday) (result spending, err error) {
	warmUp := sized(b, 1, 0)
	clock := rig.NewClock(monday())
	world := newOutside(clock.Now)
	defer world.close()
	files, err := world.workspace(day.jobs)
	if err != nil {
		return result, err
	}
	files[jobPath(heartbeat)] = day.edit(files[jobPath(heartbeat)])
	d, err := drive(ctx, b.scratch, clock, files, work)
	if err != nil {
		return result, err
	}
	defer d.close(&err)

	start := monday().AddDate(0, 0, warmUp)
	end := start.AddDate(0, 0, 1)
	var turn, earlierCalls, earlierPosts int
	for now := monday(); now.Before(end); now = now.Add(step) {
		if now.Equal(start) && warmUp > 0 {
			earlierCalls = len(d.Model.Calls())
			earlierPosts = len(d.Slack.Posts())
		}
		world.deliverMail(now)
		clock.Set(now)
		if err := d.bot.Settle(ctx); err != nil {
			return result, err
		}
		for range turnsAt(now) {
			turn++
			clock.Add(time.Minute)
			if _, err := d.chat(ctx, turn); err != nil {
				return result, err
			}
		}
	}
	calls := d.Model.Calls()[earlierCalls:]
	result.repeats = repeatedBeats(calls)
	result.posts = len(d.Slack.Posts()) - earlierPosts
	result.jobs, err = d.costsSince(ctx, start, day.jobs, costOf(calls...))
	return result, err
}

// edit applies without and with to the heartbeat's manifest.
func (day weekday) edit(manifest string) string {
	for _, key := range day.without {
		manifest = strings.Replace(manifest, "\n"+key+" = ", "\n# ", 1)
	}
	return day.with + "\n" + manifest
}

// turnsAt spreads a day's chat over four talks.
func turnsAt(now time.Time) int {
	talks := []string{"09:10", "12:10", "15:10", "20:10"}
	if slices.Contains(talks, now.Format("15:04")) {
		return turnsADay / len(talks)
	}
	return 0
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d`)

// repeatedBeats returns the cost of the beats whose prompt differs from the one before only in times of day.
func repeatedBeats(calls []llmtest.Call) cost {
	var repeats cost
	var previous string
	for _, call := range calls {
		if !isBeat(call) {
			continue
		}
		prompt := timeOfDay.ReplaceAllString(call.Prompt(), "")
		if prompt == previous {
			repeats = repeats.plus(costOf(call))
		}
		previous = prompt
	}
	return repeats
}

func isBeat(call llmtest.Call) bool {
	return !isChat(call) && strings.Contains(call.Prompt(), "HEARTBEAT_OK")
}

// work plays a model with nothing to say at a beat, and a post for every other job.
func work(call llmtest.Call) llmtest.Reply {
	_, summarising := summaryFor(call.Last())
	prompt := call.Prompt()
	switch {
	case summarising || isChat(call) || isBeat(call):
		return converse(call)
	case !slices.Contains(call.Tools, "report"):
		return llmtest.Say(words(80))
	case strings.Contains(prompt, `"inbox"`):
		return llmtest.Use("report", map[string]any{"text": words(25), "emergency": false, "notify": strings.Contains(prompt, urgentSubject)})
	}
	return llmtest.Use("report", map[string]any{"text": words(80), "score": 7, "notify": true})
}
