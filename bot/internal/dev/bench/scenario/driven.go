package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// NewWorld starts the fakes, and makes a workspace within scratch that has these files, by path.
// Any text given for the settings is added to those that name the fakes. now may be nil.
func NewWorld(scratch string, now func() time.Time, files map[string]string) (*rig.World, error) {
	dir, err := os.MkdirTemp(scratch, "workspace")
	if err != nil {
		return nil, err
	}
	world, err := rig.NewWorld(dir, now)
	if err != nil {
		return nil, err
	}
	for path, text := range files {
		if path == workspace.SettingsPath {
			text = world.Settings() + text
		}
		if err := world.Write(path, text); err != nil {
			world.Close()
			return nil, err
		}
	}
	return world, nil
}

// driven is the bot within this process. It serves to count tokens, never to time.
type driven struct {
	*rig.World
	bot *rig.Bot
}

// monday is a midnight in the workspaces' zone.
func monday() time.Time { return time.Date(2027, time.March, 15, 0, 0, 0, 0, time.UTC) }

// drive starts the bot, and returns once it has done what is due at the clock's time.
func drive(ctx context.Context, scratch string, clock *rig.Clock, files map[string]string, script func(llmtest.Call) llmtest.Reply) (*driven, error) {
	world, err := NewWorld(scratch, clock.Now, files)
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
	if _, err := d.Slack.Say(ctx, slacktest.Message{Text: Question(turn)}); err != nil {
		return 0, err
	}
	if err := d.bot.Settle(ctx); err != nil {
		return 0, err
	}
	calls := d.Model.Calls()[before:]
	if at := slices.IndexFunc(calls, IsChat); at >= 0 {
		return calls[at].Tokens, nil
	}
	return 0, fmt.Errorf("turn %d of the chat reached no model", turn)
}

// costsSince reads the background work since a midnight from the bot's own books. seen is what the
// provider received in that time. It is an error if the two differ, or if a job saved tokens by failing.
func (d *driven) costsSince(ctx context.Context, midnight time.Time, jobs []string, seen Cost) (map[string]Cost, error) {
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
	costs := map[string]Cost{}
	booked := 0
	for _, tally := range tallies {
		booked += tally.InputTokens
		cost := Cost{Calls: tally.Calls, Tokens: tally.InputTokens}
		switch tally.Kind {
		case record.ChatWork:
		case record.MemoryWork:
			costs[Summaries] = costs[Summaries].plus(cost)
		default:
			costs[tally.Job] = costs[tally.Job].plus(cost)
		}
	}
	if seen.Tokens != booked {
		return nil, fmt.Errorf("the provider saw %d input tokens, and Vigil recorded %d", seen.Tokens, booked)
	}
	return costs, nil
}

// IsChat reports whether a call belongs to a turn of the owner's chat.
func IsChat(call llmtest.Call) bool { return slices.Contains(call.Tools, "remember") }

// Converse plays a model that answers the owner, writes summaries, and has nothing to say to a job.
func Converse(call llmtest.Call) llmtest.Reply {
	if summary, asked := summaryFor(call.Last()); asked {
		return llmtest.Say(summary)
	}
	if IsChat(call) {
		return llmtest.Say(answerTo(call.Last()))
	}
	return llmtest.Say(silence)
}
