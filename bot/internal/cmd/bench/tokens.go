package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/bot/internal/rig"
	"github.com/vigil/vigil/jobs/record"
)

// tokens counts the input of single calls, before and after a long chat.
func (b *bench) tokens(ctx context.Context) (t table, err error) {
	turn := fmt.Sprintf("payload = { kind = \"agentTurn\", message = %q }\n", task)
	d, err := b.drive(ctx, rig.NewClock(monday().Add(9*time.Hour)), map[string]string{
		"prompts/HEARTBEAT.md": checklist,
		"notes/status.txt":     "all is well\n",
		jobPath("heartbeat"):   "payload.kind = \"heartbeat\"\n",
		jobPath("isolated"):    turn,
		jobPath("check"):       turn + "when = \"status.changed\"\nsources.status = { kind = \"file\", path = \"notes/status.txt\" }\n",
	}, converse)
	if err != nil {
		return t, err
	}
	defer d.close(&err)
	run := func(job string, reason record.Reason) string {
		tokens, failure := d.run(ctx, job, reason)
		err = errors.Join(err, failure)
		return number(tokens)
	}

	firstBeat := run("heartbeat", record.Model)
	var first, lateSum, late int
	for turn := 1; turn <= b.turns; turn++ {
		d.clock.Add(time.Minute)
		tokens, err := d.chat(ctx, turn)
		if err != nil {
			return t, err
		}
		if turn == 1 {
			first = tokens
		}
		if turn >= b.turns/2 {
			lateSum, late = lateSum+tokens, late+1
		}
	}
	t = besidePeers("Input tokens of one call", "Vigil")
	t.add("A quiet check", run("check", record.When), "0", "10,957", "4,329")
	t.add("A beat, with no chat yet", firstBeat, "400", "10,957", "4,329")
	t.add(fmt.Sprintf("A beat after %d turns of chat", b.turns), run("heartbeat", record.Model), "1,600", "32,805", "sees no chat")
	t.add("An isolated job", run("isolated", record.Model), "200", "10,232", "4,259")
	t.add("Chat, first turn", number(first), "1,500", "12,036", "4,282")
	t.add(fmt.Sprintf("Chat, mean of turns %d to %d", b.turns/2, b.turns), number(lateSum/late), "6,000", "33,665 at 100", "6,296 at 100")
	return t, err
}
