package main

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/record"
)

// tokens counts the input of single calls. The peers' columns were measured elsewhere, and are quoted.
func (b *bench) tokens(ctx context.Context) (table, error) {
	t := table{title: "Input tokens of one call"}
	turns := sized(b, 100, 2)
	calls, err := countCalls(ctx, b.scratch, turns)
	t.add("", "Vigil", "Target", "OpenClaw 2026.9 †", "PicoClaw †")
	t.add("A quiet check", number(calls.quietCheck), "0", "10,957", "4,329")
	t.add("A beat, with no chat yet", number(calls.firstBeat), "400", "10,957", "4,329")
	t.add(fmt.Sprintf("A beat after %d turns of chat", turns), number(calls.lateBeat), "1,600", "32,805", "sees no chat")
	t.add("An isolated job", number(calls.isolatedJob), "200", "10,232", "4,259")
	t.add("Chat, first turn", number(calls.firstTurn), "1,500", "12,036", "4,282")
	t.add(fmt.Sprintf("Chat, mean of turns %d to %d", turns/2, turns), number(calls.lateTurn), "6,000", "33,665 at 100", "6,296 at 100")
	return t, err
}

// callTokens holds the input tokens of single calls, before and after a long chat.
type callTokens struct {
	quietCheck, firstBeat, lateBeat, isolatedJob, firstTurn int
	// lateTurn is the mean of the chat's second half.
	lateTurn int
}

// countCalls has the owner chat for so many turns, and runs each kind of job by hand.
func countCalls(ctx context.Context, scratch string, turns int) (calls callTokens, err error) {
	payload := fmt.Sprintf("payload = { kind = \"agentTurn\", message = %q }\n", backupTask)
	clock := rig.NewClock(monday().Add(9 * time.Hour))
	d, err := drive(ctx, scratch, clock, map[string]string{
		"prompts/HEARTBEAT.md": checklist,
		"notes/status.txt":     "all is well\n",
		jobPath(heartbeat):     "payload.kind = \"heartbeat\"\n",
		jobPath("isolated"):    payload,
		jobPath("check"):       payload + "when = \"status.changed\"\nsources.status = { kind = \"file\", path = \"notes/status.txt\" }\n",
	}, converse)
	if err != nil {
		return calls, err
	}
	defer d.close(&err)

	calls.firstBeat, err = d.run(ctx, heartbeat, record.Model)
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
			calls.firstTurn = tokens
		}
		if turn >= turns/2 {
			lateTokens += tokens
			lateTurns++
		}
	}
	calls.lateTurn = lateTokens / lateTurns
	calls.quietCheck, err = d.run(ctx, "check", record.When)
	if err != nil {
		return calls, err
	}
	calls.lateBeat, err = d.run(ctx, heartbeat, record.Model)
	if err != nil {
		return calls, err
	}
	calls.isolatedJob, err = d.run(ctx, "isolated", record.Model)
	return calls, err
}

// run runs a job by hand, and returns the input tokens of its calls. It must end silent, for this reason.
func (d *driven) run(ctx context.Context, job string, reason record.Reason) (int, error) {
	before := len(d.Model.Calls())
	id, err := d.bot.RunNow(ctx, d.bot.Snapshot().Job(job), "", false)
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
	return costOf(d.Model.Calls()[before:]...).tokens, nil
}
