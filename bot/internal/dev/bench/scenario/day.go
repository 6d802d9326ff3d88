package scenario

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
	// TurnsADay is how many questions the owner asks in a day.
	TurnsADay = 20
	// Heartbeat is the id of the shipped heartbeat.
	Heartbeat = "heartbeat"
	// step is the shortest interval of a shipped job.
	step = 10 * time.Minute
)

// Day is a weekday of shipped jobs and of chat. Only the heartbeat's turns can be repeats.
type Day struct {
	// Jobs are the ids of the shipped jobs that are switched on.
	Jobs []string
	// WarmUp is how many days are lived first, uncounted, to fill the session and show each source once.
	WarmUp int
	// Without names top-level keys to take out of the heartbeat's manifest. With is a line to add.
	Without []string
	With    string
}

// ShippedJobs returns the ids of all shipped jobs.
func ShippedJobs() []string {
	names, _ := fs.Glob(manifests.Files, "*.toml") // The pattern is valid.
	var ids []string
	for _, name := range names {
		if name != "settings.toml" {
			ids = append(ids, strings.TrimSuffix(name, ".toml"))
		}
	}
	return ids
}

func (day Day) live(ctx context.Context, scratch string) (result Result, err error) {
	clock := rig.NewClock(monday())
	world := newOutside(clock.Now)
	defer world.close()
	files, err := world.workspace(day.Jobs)
	if err != nil {
		return result, err
	}
	files[JobPath(Heartbeat)] = day.edit(files[JobPath(Heartbeat)])
	d, err := drive(ctx, scratch, clock, files, work)
	if err != nil {
		return result, err
	}
	defer d.close(&err)

	start := monday().AddDate(0, 0, day.WarmUp)
	end := start.AddDate(0, 0, 1)
	var turn, earlierCalls, earlierPosts int
	for now := monday(); now.Before(end); now = now.Add(step) {
		if now.Equal(start) && day.WarmUp > 0 {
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
	result.Repeats = repeatedBeats(calls)
	result.Posts = len(d.Slack.Posts()) - earlierPosts
	result.Jobs, err = d.costsSince(ctx, start, day.Jobs, costOf(calls...))
	return result, err
}

// edit applies Without and With to the heartbeat's manifest.
func (day Day) edit(manifest string) string {
	for _, key := range day.Without {
		manifest = strings.Replace(manifest, "\n"+key+" = ", "\n# ", 1)
	}
	return day.With + "\n" + manifest
}

// turnsAt spreads a day's chat over four talks.
func turnsAt(now time.Time) int {
	talks := []string{"09:10", "12:10", "15:10", "20:10"}
	if slices.Contains(talks, now.Format("15:04")) {
		return TurnsADay / len(talks)
	}
	return 0
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d`)

// repeatedBeats returns the cost of the beats whose prompt differs from the one before only in times of day.
func repeatedBeats(calls []llmtest.Call) Cost {
	var repeats Cost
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
	return !IsChat(call) && strings.Contains(call.Prompt(), "HEARTBEAT_OK")
}

// work plays a model with nothing to say at a beat, and a post for every other job.
func work(call llmtest.Call) llmtest.Reply {
	_, summarising := summaryFor(call.Last())
	prompt := call.Prompt()
	switch {
	case summarising || IsChat(call) || isBeat(call):
		return Converse(call)
	case !slices.Contains(call.Tools, "report"):
		return llmtest.Say(Words(80))
	case strings.Contains(prompt, `"inbox"`):
		return llmtest.Use("report", map[string]any{"text": Words(25), "emergency": false, "notify": strings.Contains(prompt, urgentSubject)})
	}
	return llmtest.Use("report", map[string]any{"text": Words(80), "score": 7, "notify": true})
}
