package scenario

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/record"
)

// Calls holds the input tokens of single calls, before and after a long chat.
type Calls struct {
	QuietCheck, FirstBeat, LateBeat, IsolatedJob, FirstTurn int
	// LateTurn is the mean of the chat's second half.
	LateTurn int
}

// CountCalls has the owner chat for so many turns, and runs each kind of job by hand.
func CountCalls(ctx context.Context, scratch string, turns int) (calls Calls, err error) {
	payload := fmt.Sprintf("payload = { kind = \"agentTurn\", message = %q }\n", Task)
	clock := rig.NewClock(monday().Add(9 * time.Hour))
	d, err := drive(ctx, scratch, clock, map[string]string{
		"prompts/HEARTBEAT.md": checklist,
		"notes/status.txt":     "all is well\n",
		JobPath(Heartbeat):     "payload.kind = \"heartbeat\"\n",
		JobPath("isolated"):    payload,
		JobPath("check"):       payload + "when = \"status.changed\"\nsources.status = { kind = \"file\", path = \"notes/status.txt\" }\n",
	}, Converse)
	if err != nil {
		return calls, err
	}
	defer d.close(&err)

	calls.FirstBeat, err = d.run(ctx, Heartbeat, record.Model)
	if err != nil {
		return calls, err
	}
	var lateTokens, lateTurns int
	for turn := 1; turn <= turns; turn++ {
		clock.Add(time.Minute)
		tokens, err := d.chat(ctx, turn)
		if err != nil {
			return calls, err
		}
		if turn == 1 {
			calls.FirstTurn = tokens
		}
		if turn >= turns/2 {
			lateTokens += tokens
			lateTurns++
		}
	}
	calls.LateTurn = lateTokens / lateTurns
	calls.QuietCheck, err = d.run(ctx, "check", record.When)
	if err != nil {
		return calls, err
	}
	calls.LateBeat, err = d.run(ctx, Heartbeat, record.Model)
	if err != nil {
		return calls, err
	}
	calls.IsolatedJob, err = d.run(ctx, "isolated", record.Model)
	return calls, err
}

// run runs a job by hand, and returns the input tokens of its calls. It must end silent, for this reason.
func (d *driven) run(ctx context.Context, job string, reason record.Reason) (int, error) {
	before := len(d.Model.Calls())
	id, err := d.bot.RunNow(ctx, d.bot.Snapshot().Job(job), false)
	if err != nil {
		return 0, err
	}
	run, err := d.bot.Await(ctx, id)
	if err != nil {
		return 0, err
	}
	if run.Outcome != record.Silent || run.Reason != reason {
		return 0, fmt.Errorf("%s ended %s: %s", job, run.Label(), run.Detail)
	}
	return costOf(d.Model.Calls()[before:]...).Tokens, nil
}
