package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// This file is what the buttons on posts do. Each knows its post by a token.

// Press is a click on one of a manifest's [actions].
type Press = runner.Press

// Press starts an action's job, once however many press, and returns its id.
func (e *Engine) Press(ctx context.Context, press Press) (job string, refusal error) {
	err := e.Change(ctx, func(w *store.Tx) { job, refusal = runner.QueuePress(w, e.Snapshot(), press, e.Now()) })
	return job, cmp.Or(err, refusal)
}

// SettleReminder ticks off one of a user's reminders or, with later, has it come again.
func (e *Engine) SettleReminder(ctx context.Context, user, token string, later bool) (refusal error) {
	err := e.Change(ctx, func(w *store.Tx) { refusal = upkeep.SettleReminder(w, e.Snapshot(), user, token, later, e.Now()) })
	return cmp.Or(err, refusal)
}

// MarkUnwanted makes the post with this token an example of what its job's owner does not want, and
// returns the job's id. It refuses any other user. The post loses its button, and so is marked only once.
func (e *Engine) MarkUnwanted(ctx context.Context, user, token string) (string, error) {
	const keptTokens = 200
	snapshot := e.Snapshot()
	now := e.Now()
	isFewer := func(b post.Button) bool { return b.Action == post.Fewer }
	var p store.Post
	var refusal error
	err := e.Change(ctx, func(w *store.Tx) {
		p, _ = w.PostWith(token)
		job := snapshot.Job(p.Job)
		switch {
		case job == nil:
			refusal = message.Error("request.postGone")
		case job.Owner != user:
			refusal = message.Error("request.notYourPost", "job", job.ID)
		case slices.ContainsFunc(p.Buttons, isFewer):
			w.AddNote(store.Note{Owner: user, Kind: store.Unwanted, Job: job.ID, Text: agent.Clip(p.Text, keptTokens), CreatedAt: now})
			p.Buttons = slices.DeleteFunc(p.Buttons, isFewer)
			outbox.Update(w, p, now)
		default:
			refusal = message.Error("request.markedAlready")
		}
	})
	return p.Job, cmp.Or(err, refusal)
}
