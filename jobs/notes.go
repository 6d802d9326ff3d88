package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// Notes returns what is remembered for a user, kind by kind, and at most a thousand of each.
func (e *Engine) Notes(ctx context.Context, user string) ([]store.Note, error) {
	const most = 1000
	notes := []store.Note{}
	err := e.db.Read(ctx, func(r *store.Reader) {
		for _, kind := range []store.NoteKind{store.Watch, store.Reminder, store.Handled, store.FactNote, store.Preference, store.Unwanted} {
			notes = append(notes, r.Notes(user, kind, most)...)
		}
	})
	return notes, err
}

// Forget drops one of a user's notes, and reports whether they had one with that id.
func (e *Engine) Forget(ctx context.Context, user string, id int64) (bool, error) {
	var found bool
	err := e.Change(ctx, func(w *store.Tx) { found = w.DeleteNote(user, id) })
	return found, err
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
