package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// driven is the bot within this process. It serves to count tokens, never to time.
type driven struct {
	*rig.World
	bot *rig.Bot
}

// monday is a midnight in the workspaces' zone.
func monday() time.Time { return time.Date(2027, time.March, 15, 0, 0, 0, 0, time.UTC) }

// drive starts the bot, and returns once it has done what is due at the clock's time.
func drive(ctx context.Context, scratch string, clock *rig.Clock, files map[string]string, script func(llmtest.Call) llmtest.Reply) (*driven, error) {
	world, err := newWorld(scratch, clock.Now, files)
	if err != nil {
		return nil, err
	}
	world.Model.Script(script)
	bot, err := world.Serve(ctx, io.Discard)
	if err != nil {
		world.Close()
		return nil, err
	}
	d := &driven{World: world, bot: bot}
	err = bot.Settle(ctx)
	if problems := bot.Snapshot().Problems; len(problems) > 0 {
		err = problems[0]
	}
	if err != nil {
		d.close(&err)
		return nil, err
	}
	return d, nil
}

// close stops everything, and adds to *err what went wrong with that.
func (d *driven) close(err *error) {
	*err = errors.Join(*err, d.bot.Stop())
	d.Close()
}

// chat has the owner ask a question, and returns the input tokens of the call that answered.
func (d *driven) chat(ctx context.Context, turn int) (int, error) {
	before := len(d.Model.Calls())
	if _, err := d.Slack.Say(ctx, slacktest.Message{Text: question(turn)}); err != nil {
		return 0, err
	}
	if err := d.bot.Settle(ctx); err != nil {
		return 0, err
	}
	calls := d.Model.Calls()[before:]
	if at := slices.IndexFunc(calls, isChat); at >= 0 {
		return calls[at].Tokens, nil
	}
	return 0, fmt.Errorf("turn %d of the chat reached no model", turn)
}

// costsSince reads the background work since a midnight from the bot's own books. seen is what the
// provider received in that time. It is an error if the two differ, or if a job saved tokens by failing.
func (d *driven) costsSince(ctx context.Context, midnight time.Time, jobs []string, seen cost) (map[string]cost, error) {
	var tallies []record.Tally
	var runs []store.Run
	err := d.bot.DB().Read(ctx, func(r *store.Reader) {
		tallies = r.Tallies(store.DayOf(midnight))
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
	costs := map[string]cost{}
	booked := 0
	for _, tally := range tallies {
		booked += tally.InputTokens
		spent := cost{calls: tally.Calls, tokens: tally.InputTokens}
		switch tally.Kind {
		case record.ChatWork:
		case record.MemoryWork:
			costs[summaries] = costs[summaries].plus(spent)
		default:
			costs[tally.Job] = costs[tally.Job].plus(spent)
		}
	}
	if seen.tokens != booked {
		return nil, fmt.Errorf("the provider saw %d input tokens, and Vigil recorded %d", seen.tokens, booked)
	}
	return costs, nil
}
