package upkeep

import (
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// MarkUnwanted makes the post with this token an example of what its job's owner does not want, and
// returns the job's id. It refuses any other user. The post loses its button, and so is marked only once.
func MarkUnwanted(w *store.Tx, snapshot *workspace.Snapshot, user, token string, now time.Time) (string, error) {
	const keptTokens = 200
	isFewer := func(b post.Button) bool { return b.Action == post.Fewer }
	p, _ := w.PostWith(token)
	job := snapshot.Job(p.Job)
	switch {
	case job == nil:
		return "", message.Error("request.postGone")
	case job.Owner != user:
		return "", message.Error("request.notYourPost", "job", job.ID)
	case !slices.ContainsFunc(p.Buttons, isFewer):
		return "", message.Error("request.markedAlready")
	}
	w.AddNote(store.Note{Owner: user, Kind: store.Unwanted, Job: job.ID, Text: agent.Clip(p.Text, keptTokens), CreatedAt: now})
	p.Buttons = slices.DeleteFunc(p.Buttons, isFewer)
	outbox.Update(w, p, now)
	return job.ID, nil
}
