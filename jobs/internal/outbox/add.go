package outbox

import (
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// Answer adds a post where a person wrote, and returns it.
func Answer(w *store.Tx, to store.Turn, text string, now time.Time, buttons ...post.Button) store.Post {
	p := store.Post{
		Kind: store.ReplyPost, Owner: to.Speaker, Target: to.Channel, Thread: to.Thread,
		Text: text, Extras: store.Extras{Buttons: buttons}, Known: true, CreatedAt: now,
	}
	p.ID = w.AddPost(p)
	return p
}

// Reply adds a post in the thread of an earlier one, and returns its id. It goes after that one, and is held for as long.
func Reply(w *store.Tx, parent store.Post, text string, extras store.Extras, now time.Time) int64 {
	reply := store.Post{
		Kind: parent.Kind, Job: parent.Job, Owner: parent.Owner, Target: parent.Target, Parent: parent.ID,
		Text: text, Extras: extras, Known: parent.Kind == store.ReplyPost, CreatedAt: now,
	}
	if parent.Held {
		reply.Held, reply.Due = true, parent.Due
	}
	return w.AddPost(reply)
}

// Update gives a post another text and other extras. If it may have left already, its first message is changed
// through the outbox, and changes that come together share one request. It returns the row that will show them.
func Update(w *store.Tx, changed store.Post, now time.Time) int64 {
	return UpdateSoon(w, changed, now, 0)
}

// UpdateSoon is Update after a delay in which further changes may gather.
func UpdateSoon(w *store.Tx, changed store.Post, now time.Time, delay time.Duration) int64 {
	w.AmendPost(changed)
	if changed.Held {
		return changed.ID
	}
	if id := w.UnsentUpdate(changed.ID); id != 0 {
		return id
	}
	update := store.Post{Kind: store.UpdatePost, Job: changed.Job, Owner: changed.Owner, Target: changed.Target, Parent: changed.ID, Known: true, CreatedAt: now}
	if delay > 0 {
		update.Due = now.Add(delay)
	}
	return w.AddPost(update)
}
