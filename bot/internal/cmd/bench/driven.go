package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/rig"
	"github.com/vigil/vigil/bot/internal/slack/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
)

// driven is the bot within this process, on a clock that the benchmark moves. It serves to count tokens, never to time.
type driven struct {
	*rig.World
	bot   *rig.Bot
	clock *rig.Clock
}

// monday is a midnight in the workspaces' zone.
func monday() time.Time { return time.Date(2027, time.March, 15, 0, 0, 0, 0, time.UTC) }

func (b *bench) drive(ctx context.Context, clock *rig.Clock, files map[string]string, script func(llmtest.Call) llmtest.Reply) (*driven, error) {
	w, err := b.newWorld(clock.Now, files)
	if err != nil {
		return nil, err
	}
	w.Model.Script(script)
	bot, err := w.Serve(ctx, io.Discard)
	if err != nil {
		w.Close()
		return nil, err
	}
	d := &driven{w, bot, clock}
	if err = bot.Settle(ctx); len(bot.Snapshot().Problems) > 0 {
		err = bot.Snapshot().Problems[0]
	}
	if err != nil {
		d.close(&err)
	}
	return d, err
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

// run runs a job by hand, and returns the input tokens of its calls. It must end silent, for this reason.
func (d *driven) run(ctx context.Context, job string, reason record.Reason) (tokens int, err error) {
	before := len(d.Model.Calls())
	id, err := d.bot.RunNow(ctx, d.bot.Snapshot().Job(job), false)
	if err != nil {
		return 0, err
	}
	rec, err := d.bot.Await(ctx, id)
	if err == nil && (rec.Outcome != record.Silent || rec.Reason != reason) {
		err = fmt.Errorf("%s ended %s: %s", job, rec.Label(), rec.Detail)
	}
	return inputOf(d.Model.Calls()[before:]), err
}

func inputOf(calls []llmtest.Call) (tokens int) {
	for _, c := range calls {
		tokens += c.Tokens
	}
	return tokens
}

func isChat(c llmtest.Call) bool { return slices.Contains(c.Tools, "remember") }

// converse answers the owner and writes summaries. To a job it has nothing to say.
func converse(c llmtest.Call) llmtest.Reply {
	if summary, asked := summaryFor(c.Last()); asked {
		return llmtest.Say(summary)
	} else if isChat(c) {
		return llmtest.Say(answerText)
	}
	return llmtest.Say(silence)
}
