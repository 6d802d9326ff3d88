package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/rig"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/manifests"
)

const (
	turnsADay = 20
	// step is the shortest interval of a shipped job.
	step = 10 * time.Minute
	// openClawDay is 32 beats that see 20 turns of chat, and 4 isolated jobs, at OpenClaw's measured cost a call.
	openClawDay = 530_000
	// summaries stands for the work that is no job's.
	summaries = "rolling summaries"
)

// variant is a line that takes the place of any for the same key in the shipped heartbeat.
type variant struct{ name, line string }

// spending is a day's background work, by job.
type spending map[string]record.Tally

// day counts the background tokens of a day of the shipped jobs, under each variant.
func (b *bench) day(ctx context.Context) (t table, err error) {
	all, four := shippedJobs(), []string{"heartbeat", "summary", "agenda", "news", "release"}
	rows := append(slices.Clone(all), summaries)
	t = labelled("A day's background input tokens, in so many calls", slices.Concat([]string{"Heartbeat"}, rows,
		[]string{"**All shipped jobs**", "**Only " + strings.Join(four, ", ") + "**"})...)
	for _, v := range []variant{
		{"as shipped", ""},
		{"default context", `contextTokens = 1000`},
		{"gated: 2 h after chat", `when = 'chat.idle < duration("2h") || len(watches) > 0'`},
		{"gated: 30 min after chat", `when = 'chat.idle < duration("30m") || len(watches) > 0'`},
		{"gated: open watches", `when = 'len(watches) > 0'`},
	} {
		ofAll, err := b.liveDay(ctx, all, v)
		if err != nil {
			return t, err
		}
		ofFour, err := b.liveDay(ctx, four, v)
		if err != nil {
			return t, err
		}
		cells := []string{v.name}
		for _, row := range rows {
			cells = append(cells, fmt.Sprintf("%s in %d", number(ofAll[row].InputTokens), ofAll[row].Calls))
		}
		t.addColumn(append(cells, ofAll.total(), ofFour.total())...)
	}
	return t, nil
}

func (s spending) total() string {
	var tokens int
	for tally := range maps.Values(s) {
		tokens += tally.InputTokens
	}
	return fmt.Sprintf("**%s** (1/%.1f)", number(tokens), openClawDay/float64(tokens))
}

func shippedJobs() (ids []string) {
	names, _ := fs.Glob(manifests.Files, "*.toml") // the pattern is valid
	for _, name := range names {
		if name != "settings.toml" {
			ids = append(ids, strings.TrimSuffix(name, ".toml"))
		}
	}
	return ids
}

// liveDay lives two days and counts the second, which starts with a full session and with sources that have been seen.
func (b *bench) liveDay(ctx context.Context, jobs []string, v variant) (spent spending, err error) {
	clock := rig.NewClock(monday())
	world := newOutside(clock.Now)
	defer world.close()
	files, err := world.workspace(jobs)
	if err != nil {
		return nil, err
	}
	key, _, _ := strings.Cut(v.line, " ")
	files[jobPath("heartbeat")] = v.line + "\n" + strings.Replace(files[jobPath("heartbeat")], "\n"+key+" = ", "\n# ", 1)
	d, err := b.drive(ctx, clock, files, work)
	if err != nil {
		return nil, err
	}
	defer d.close(&err)
	tuesday := monday().AddDate(0, 0, 1)
	for now, turn := monday(), 0; now.Before(tuesday.AddDate(0, 0, 1)); now = now.Add(step) {
		if now.Equal(tuesday) {
			d.Model.Forget()
		}
		world.deliverMail(now)
		clock.Set(now)
		err := d.bot.Settle(ctx)
		for i := 0; i < turnsAt(now) && err == nil; i++ {
			turn++
			clock.Add(time.Minute)
			_, err = d.chat(ctx, turn)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.spentSince(ctx, tuesday, jobs)
}

// turnsAt spreads a day's chat over four talks.
func turnsAt(now time.Time) int {
	talks := []string{"09:10", "12:10", "15:10", "20:10"}
	if slices.Contains(talks, now.Format("15:04")) {
		return turnsADay / len(talks)
	}
	return 0
}

// spentSince reads Vigil's own books. They must agree with the provider's, and no job may have got off cheaply by failing.
func (d *driven) spentSince(ctx context.Context, day time.Time, jobs []string) (spending, error) {
	var tallies []record.Tally
	var runs []store.Run
	err := d.bot.DB().Read(ctx, func(r *store.Reader) {
		tallies = r.Tallies(store.DayOf(day))
		for _, job := range jobs {
			runs = append(runs, r.History(job, store.QuietRecords)...)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Outcome == record.Failed || run.Outcome == record.Skipped || run.Reason == record.Retry {
			return nil, fmt.Errorf("%s ended %s: %s", run.Job, run.Label(), run.Detail)
		}
	}
	spent, booked := spending{}, 0
	for _, tally := range tallies {
		switch booked += tally.InputTokens; tally.Kind {
		case record.ChatWork:
		case record.MemoryWork:
			spent[summaries] = spent[summaries].Plus(tally)
		default:
			spent[tally.Job] = spent[tally.Job].Plus(tally)
		}
	}
	if seen := inputOf(d.Model.Calls()); seen != booked {
		return nil, fmt.Errorf("the provider saw %d input tokens, and Vigil recorded %d", seen, booked)
	}
	return spent, nil
}

// work plays a model with nothing to say at a beat, and a post for every other job.
func work(c llmtest.Call) llmtest.Reply {
	_, summarising := summaryFor(c.Last())
	switch prompt := c.Prompt(); {
	case summarising || isChat(c) || strings.Contains(prompt, "HEARTBEAT_OK"):
		return converse(c)
	case !slices.Contains(c.Tools, "report"):
		return llmtest.Say(words(80))
	case strings.Contains(prompt, `"inbox"`):
		return llmtest.Use("report", map[string]any{"text": words(25), "emergency": false, "notify": strings.Contains(prompt, urgentSubject)})
	}
	return llmtest.Use("report", map[string]any{"text": words(80), "score": 7, "notify": true})
}
