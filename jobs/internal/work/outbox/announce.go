package outbox

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// blindAfter is how many attempts may fail before a post is sent again with no sight of the history.
const blindAfter = 4

// announce sends the parts of a post that have not arrived yet. The rest go into the first one's thread.
func (o Outbox) announce(ctx context.Context, p *store.Post) (*fault.Error, error) {
	if p.PartsSent == 0 && p.UnsureAt.IsZero() {
		target := p.Target
		if target == post.Owner {
			target = o.Snapshot().Settings.FirstOwner()
		}
		var err error
		if p.Channel, err = o.Messenger.Resolve(ctx, target); err != nil {
			return fault.Of(err), nil
		}
	}
	for parts := o.Messenger.Split(p.Text); p.PartsSent < len(parts); p.PartsSent++ {
		m := post.Message{
			Key: p.Token + "-" + strconv.Itoa(p.PartsSent), Channel: p.Channel, Thread: cmp.Or(p.Thread, p.TS),
			Text: parts[p.PartsSent], Job: p.Job, Reply: p.Kind == store.ReplyPost,
		}
		if p.PartsSent == 0 {
			m.Mention, m.Buttons = p.Mention, p.Buttons
		}
		ts, failure := o.find(ctx, p, m)
		if ts == "" && failure == nil {
			before := p.UnsureAt
			if err := o.doubt(ctx, p); err != nil {
				return nil, err
			}
			if ts, failure = o.send(ctx, m); failure != nil && !failure.Unclear {
				p.UnsureAt = before
			}
		}
		if failure != nil {
			return failure, nil
		}
		p.TS, p.UnsureAt = cmp.Or(p.TS, ts), time.Time{}
	}
	return nil, nil
}

// find looks for a part that may have arrived. Where the history cannot be read, a repeat is better than a loss.
func (o Outbox) find(ctx context.Context, p *store.Post, m post.Message) (string, *fault.Error) {
	if p.UnsureAt.IsZero() {
		return "", nil
	}
	ts, err := o.Messenger.Find(ctx, m, p.UnsureAt)
	failure := classified(err)
	if failure != nil && ctx.Err() == nil && (!failure.Passing || failure.Unclear && p.Attempts >= blindAfter) {
		return "", nil
	}
	return ts, failure
}

func (o Outbox) send(ctx context.Context, m post.Message) (string, *fault.Error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ts, err := o.Messenger.Send(ctx, m)
	return ts, classified(err)
}
