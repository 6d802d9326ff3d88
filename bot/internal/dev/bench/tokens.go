package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/bot/internal/dev/bench/scenario"
)

// backgroundTable starts the table that compares what the two builds spend unasked.
func backgroundTable() table {
	t := table{title: "Background calls and input tokens"}
	t.add("", releaseName, "Today", "Ratio", "Target", "Floor", "Today over the floor")
	return t
}

// addCounts adds a row to a backgroundTable.
func (t *table) addCounts(label string, old, now int, target string, floor int) {
	t.add(label, number(old), number(now), ratio(now, old), target, number(floor), ratio(now, floor))
}

// liveBoth runs a scenario on each build. Nothing is timed, so they run at the same time.
func (b *bench) liveBoth(ctx context.Context, old, now scenario.Plan) (results pair[scenario.Result], err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		results[released], err = b.liveOnRelease(ctx, old, b.scratch)
		return err
	})
	group.Go(func() (err error) {
		results[today], err = now.Live(ctx, b.scratch)
		return err
	})
	err = group.Wait()
	return results, err
}

// day compares a day of the shipped heartbeat and four jobs, which is what the peers' figures describe.
func (b *bench) day(ctx context.Context) (table, error) {
	t := backgroundTable()
	plan := scenario.Plan{Day: &scenario.Day{Jobs: []string{scenario.Heartbeat, "summary", "agenda", "news", "release"}, WarmUp: b.warmUp}}
	results, err := b.liveBoth(ctx, plan, plan)
	if err != nil {
		return t, err
	}
	old, now := results[released], results[today]
	beats := now.Jobs[scenario.Heartbeat].Calls
	t.addCounts("A day: the shipped heartbeat's model calls", old.Jobs[scenario.Heartbeat].Calls, beats, "9 calls", beats-now.Repeats.Calls)
	t.addCounts("That day's tokens, with four jobs and the summaries", old.Total().Tokens, now.Total().Tokens, "a ratio of 0.49", now.Floor().Tokens)
	return t, nil
}

// week compares jobs in prose. Both builds must have seen the same news, and posted as often.
func (b *bench) week(ctx context.Context) (table, error) {
	t := backgroundTable()
	results, err := b.liveBoth(ctx,
		scenario.Plan{Week: &scenario.Week{Length: b.weekLength}},
		scenario.Plan{Week: &scenario.Week{Length: b.weekLength, Reuse: "12h"}})
	if err != nil {
		return t, err
	}
	old, now := results[released], results[today]
	if old.Posts != now.Posts || old.Floor().Calls != now.Floor().Calls {
		return t, fmt.Errorf("the release made %d calls with something new and %d posts, but today's build made %d and %d",
			old.Floor().Calls, old.Posts, now.Floor().Calls, now.Posts)
	}
	t.addCounts("A week of five jobs in prose: model calls", old.Total().Calls, now.Total().Calls, "", now.Floor().Calls)
	t.addCounts("That week's tokens", old.Total().Tokens, now.Total().Tokens, "a ratio of 0.1", now.Floor().Tokens)
	t.add("That week's posts", number(old.Posts), number(now.Posts), "", "the same", "", "")
	return t, nil
}

// tokens counts the input of single calls. The peers' columns were measured elsewhere, and are quoted.
func (b *bench) tokens(ctx context.Context) (table, error) {
	t := table{title: "Input tokens of one call"}
	calls, err := scenario.CountCalls(ctx, b.scratch, b.turns)
	t.add("", "Vigil", "Target", "OpenClaw 2026.9 †", "PicoClaw †")
	t.add("A quiet check", number(calls.QuietCheck), "0", "10,957", "4,329")
	t.add("A beat, with no chat yet", number(calls.FirstBeat), "400", "10,957", "4,329")
	t.add(fmt.Sprintf("A beat after %d turns of chat", b.turns), number(calls.LateBeat), "1,600", "32,805", "sees no chat")
	t.add("An isolated job", number(calls.IsolatedJob), "200", "10,232", "4,259")
	t.add("Chat, first turn", number(calls.FirstTurn), "1,500", "12,036", "4,282")
	t.add(fmt.Sprintf("Chat, mean of turns %d to %d", b.turns/2, b.turns), number(calls.LateTurn), "6,000", "33,665 at 100", "6,296 at 100")
	return t, err
}

// shipped counts a day with every shipped job switched on.
func (b *bench) shipped(ctx context.Context) (table, error) {
	t := table{title: "A day of all shipped jobs"}
	result, err := scenario.Plan{Day: &scenario.Day{Jobs: scenario.ShippedJobs(), WarmUp: b.warmUp}}.Live(ctx, b.scratch)
	t.add("", "Calls", "Input tokens")
	for _, job := range append(scenario.ShippedJobs(), scenario.Summaries) {
		t.addCost(job, result.Jobs[job])
	}
	t.addCost("**All**", result.Total())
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
		day := scenario.Day{Jobs: []string{scenario.Heartbeat}, WarmUp: b.warmUp, Without: []string{"reuse", key}, With: line}
		result, err := scenario.Plan{Day: &day}.Live(ctx, b.scratch)
		if err != nil {
			return t, err
		}
		t.addCost("`"+strings.ReplaceAll(line, "|", `\|`)+"`", result.Jobs[scenario.Heartbeat])
	}
	return t, nil
}

func (t *table) addCost(label string, cost scenario.Cost) {
	t.add(label, number(cost.Calls), number(cost.Tokens))
}
