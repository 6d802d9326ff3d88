// Package outbox delivers stored posts, each once, through outages and crashes.
// A post that has arrived can be answered in its thread, or updated, by another.
package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"math/bits"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	firstBackoff, longestBackoff = 2 * time.Second, time.Minute
	// webhookTimeout is how long a webhook is tried. Slack is tried for good, since nobody could be told that it was given up.
	webhookTimeout = 24 * time.Hour
	requestTimeout = 30 * time.Second
)

// Outbox sends posts. Calls for one target must not overlap.
type Outbox struct {
	DB        *store.DB
	Messenger post.Messenger
	Web       *web.Client
	Snapshot  func() *workspace.Snapshot
	Now       func() time.Time
	Log       *slog.Logger
}

// Deliver makes one attempt at a post, and stores how it went. Only the database's errors are returned.
func (o Outbox) Deliver(ctx context.Context, id int64) error {
	p, parent, err := o.load(ctx, id)
	if err != nil || !p.Waiting {
		return err
	}
	var failure *fault.Error
	switch p.Kind {
	case store.WebhookPost:
		failure, err = o.call(ctx, &p)
	case store.UpdatePost:
		failure, err = o.update(ctx, &p, parent)
	default:
		failure, err = o.announce(ctx, &p, parent)
	}
	if err != nil {
		return err
	}
	if failure != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return o.DB.Write(context.WithoutCancel(ctx), func(w *store.Tx) { o.conclude(w, p, failure) })
}

// load returns a post whose text is final, and its parent if it has one.
func (o Outbox) load(ctx context.Context, id int64) (p, parent store.Post, err error) {
	err = o.DB.Read(ctx, func(r *store.Reader) {
		p, _ = r.Post(id)
		if p.Parent != 0 {
			parent, _ = r.Post(p.Parent)
		}
	})
	if err == nil && p.Held {
		// Later posts may join a held one. Saving its progress ends the hold, and so fixes its text.
		err = o.DB.Write(ctx, func(w *store.Tx) {
			p, _ = w.Post(id)
			if muted := mutedUntil(w, p, o.Now()); p.Held && muted.After(p.Due) { // A mute may have begun since it was held.
				p.Due = muted
				w.HoldUntil(id, muted)
			}
			if p.Held && p.Due.After(o.Now()) { // It has been put off meanwhile.
				p.Waiting = false
				return
			}
			p = gather(w, o.Snapshot(), p, o.Now())
			w.SaveSending(id, p.Sending)
		})
	}
	return p, parent, err
}

// conclude stores an attempt's end: the post has arrived, is to be tried again, or is given up.
func (o Outbox) conclude(w *store.Tx, p store.Post, failure *fault.Error) {
	now := o.Now()
	p.Attempts++
	p.Waiting, p.Failure = false, message.Message{}
	if failure != nil {
		p.Failure = failure.Message()
	}
	switch {
	case failure == nil:
		w.SettleRuns(p.ID, record.Verdict{Outcome: record.Posted})
	case failure.Retryable && (p.Kind != store.WebhookPost || now.Sub(p.CreatedAt) < webhookTimeout):
		backoff := min(firstBackoff<<min(p.Attempts-1, 10), longestBackoff)
		p.Waiting, p.Due = true, now.Add(cmp.Or(failure.RetryAfter, backoff))
		if bits.OnesCount(uint(p.Attempts)) == 1 { // The log hears of it at attempts 1, 2, 4, 8 and so on.
			o.Log.Warn("a post waits", "job", p.Job, "attempts", p.Attempts, "problem", p.Failure)
		}
	default:
		o.Log.Error("a post cannot be delivered", "job", p.Job, "problem", p.Failure)
		w.SettleRuns(p.ID, record.Failed.For(record.Delivery, p.Failure))
		o.handBack(w, p, now)
	}
	if p.Alert && !p.Waiting {
		w.StartAlertClock(p, now)
	}
	w.SaveSending(p.ID, p.Sending)
}

// handBack gives the text of a post that cannot be delivered, and what to do, to the person whose it is.
func (o Outbox) handBack(w *store.Tx, p store.Post, now time.Time) {
	text := p.Text
	switch p.Kind {
	case store.NoticePost:
		return
	case store.UpdatePost:
		// An alert's post may have been deleted. What would have been added to it, or to its thread, is posted afresh.
		changed, _ := w.Post(p.Parent)
		if !changed.Alert {
			return
		}
		text, changed.TS, changed.Failure = changed.Text, "", p.Failure
		w.SaveSending(changed.ID, changed.Sending)
	case store.ReplyPost:
		Tell(w, o.Snapshot(), p.Owner, message.New("notice.replyUndelivered", "problem", p.Failure, "text", text), now)
		return
	case store.WebhookPost:
		var body struct{ Text string }
		_ = json.Unmarshal([]byte(p.Text), &body) // The run wrote it.
		text = body.Text
	}
	Tell(w, o.Snapshot(), p.Owner, message.New("notice.postUndelivered", "job", p.Job, "problem", p.Failure, "text", text), now)
}

// call sends a webhook. The receiver tells a repeat by its Idempotency-Key.
func (o Outbox) call(ctx context.Context, p *store.Post) (*fault.Error, error) {
	if err := o.markAmbiguous(ctx, p); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address, err := o.Snapshot().Env.Expand(p.Target)
	if err == nil {
		headers := map[string]string{"Content-Type": "application/json", "Idempotency-Key": p.Token}
		_, err = o.Web.Do(ctx, web.Request{Method: "POST", URL: address, Headers: headers, Body: p.Text, SendOnly: true})
	}
	return classified(err), nil
}

// markAmbiguous stores that something is about to be sent, so that after a crash it is
// looked for before it is sent again. The short wait that it sets lets a request in
// flight land first. It fails in a process that has lost the leader lock, which so sends nothing more.
func (o Outbox) markAmbiguous(ctx context.Context, p *store.Post) error {
	now := o.Now()
	p.AmbiguousAt = cmp.Or(p.AmbiguousAt, now)
	p.Due = now.Add(firstBackoff)
	return o.DB.Write(ctx, func(w *store.Tx) { w.SaveSending(p.ID, p.Sending) })
}

func classified(err error) *fault.Error {
	if err == nil {
		return nil
	}
	return fault.Of(err)
}
