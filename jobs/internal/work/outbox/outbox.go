// Package outbox delivers stored posts, each once, through outages and crashes.
package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	firstWait, longestWait = 2 * time.Second, time.Minute
	// webhookPatience is how long a webhook is tried. Slack is tried for good, since nobody could be told that it was given up.
	webhookPatience = 24 * time.Hour
	requestTimeout  = 30 * time.Second
)

// Notify adds a notice for an owner's DM.
func Notify(w *store.Tx, owner, text string, now time.Time) {
	w.AddPost(store.Post{Kind: store.NoticePost, Owner: owner, Target: owner, Text: text, CreatedAt: now})
}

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
	var p store.Post
	if err := o.DB.Read(ctx, func(r *store.Reader) { p, _ = r.Post(id) }); err != nil || !p.Waiting {
		return err
	}
	if p.Held { // more may join it until this is stored
		if err := o.DB.Write(ctx, func(w *store.Tx) { p, _ = w.Post(id); w.SaveSending(id, p.Sending) }); err != nil {
			return err
		}
	}
	var failure *fault.Error
	var err error
	if p.Kind == store.WebhookPost {
		failure, err = o.call(ctx, &p)
	} else {
		failure, err = o.announce(ctx, &p)
	}
	if err != nil || failure != nil && ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	}
	return o.DB.Write(context.WithoutCancel(ctx), func(w *store.Tx) { o.conclude(w, p, failure) })
}

func (o Outbox) conclude(w *store.Tx, p store.Post, failure *fault.Error) {
	now := o.Now()
	p.Attempts, p.Waiting, p.Problem = p.Attempts+1, false, ""
	if failure != nil {
		p.Problem = o.Snapshot().Env.Hide(failure.Error())
	}
	switch {
	case failure == nil:
		w.SettleRuns(p.ID, record.Verdict{Outcome: record.Posted})
	case failure.Passing && (p.Kind != store.WebhookPost || now.Sub(p.CreatedAt) < webhookPatience):
		p.Waiting, p.Due = true, now.Add(cmp.Or(failure.RetryAfter, min(firstWait<<min(p.Attempts-1, 10), longestWait)))
		if p.Attempts&(p.Attempts-1) == 0 { // less and less often
			o.Log.Warn("a post waits", "job", p.Job, "attempts", p.Attempts, "problem", p.Problem)
		}
	default:
		o.Log.Error("a post cannot be delivered", "job", p.Job, "problem", p.Problem)
		w.SettleRuns(p.ID, record.Failed.Because(record.Delivery, p.Problem))
		handBack(w, p, now)
	}
	w.SaveSending(p.ID, p.Sending)
}

// handBack gives the text of a post that cannot be delivered, and the cure, to the person whose it is.
func handBack(w *store.Tx, p store.Post, now time.Time) {
	switch p.Kind {
	case store.NoticePost:
	case store.ReplyPost:
		Notify(w, p.Owner, fmt.Sprintf("My answer could not be posted where you asked: %s\n\n%s", p.Problem, p.Text), now)
	case store.WebhookPost:
		var body struct{ Text string }
		_ = json.Unmarshal([]byte(p.Text), &body) // written by the run
		p.Text = body.Text
		fallthrough
	default:
		Notify(w, p.Owner, fmt.Sprintf("**%s** could not deliver its post: %s\n\n%s", p.Job, p.Problem, p.Text), now)
	}
}

// call sends a webhook. The receiver tells a repeat by its Idempotency-Key.
func (o Outbox) call(ctx context.Context, p *store.Post) (*fault.Error, error) {
	if err := o.doubt(ctx, p); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address, err := o.Snapshot().Env.Expand(p.Target)
	if err == nil {
		headers := map[string]string{"Content-Type": "application/json", "Idempotency-Key": p.Token}
		_, err = o.Web.Do(ctx, web.Request{Method: "POST", URL: address, Headers: headers, Body: p.Text})
	}
	return classified(err), nil
}

// doubt notes that a part is about to be sent. It fails in a process that has lost the lead, which so
// sends nothing more. After a crash, the wait that it sets lets a request in flight land before it is looked for.
func (o Outbox) doubt(ctx context.Context, p *store.Post) error {
	now := o.Now()
	p.UnsureAt, p.Due = cmp.Or(p.UnsureAt, now), now.Add(firstWait)
	return o.DB.Write(ctx, func(w *store.Tx) { w.SaveSending(p.ID, p.Sending) })
}

func classified(err error) *fault.Error {
	if err == nil {
		return nil
	}
	return fault.Of(err)
}
