package outbox

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// blindAfter is how many attempts may fail before a post is sent again with no sight of the history.
const blindAfter = 4

// announce sends the parts of a post that have not arrived yet. The rest go into the first one's thread.
func (o Outbox) announce(ctx context.Context, p *store.Post, parent store.Post) (*fault.Error, error) {
	if parent.TS != "" {
		p.Channel, p.Thread = parent.Channel, cmp.Or(parent.Thread, parent.TS)
	} else if p.PartsSent == 0 && p.AmbiguousAt.IsZero() {
		channel, err := o.resolve(ctx, p.Target)
		if err != nil {
			return fault.Of(err), nil
		}
		p.Channel = channel
	}
	parts := o.Messenger.Split(p.Text)
	for ; p.PartsSent < len(parts); p.PartsSent++ {
		ts, failure, err := o.sendOnce(ctx, p, partOf(*p, parts, p.PartsSent))
		if failure != nil || err != nil {
			return failure, err
		}
		p.TS, p.AmbiguousAt = cmp.Or(p.TS, ts), time.Time{}
	}
	return nil, nil
}

func (o Outbox) resolve(ctx context.Context, target string) (string, error) {
	if target == post.Owner {
		target = o.Snapshot().Settings.FirstOwner()
	}
	return o.Messenger.Resolve(ctx, target)
}

// partOf returns one message of a post. Only the first has its extras.
func partOf(p store.Post, parts []string, number int) post.Part {
	m := post.Part{
		Key: p.Token + "-" + strconv.Itoa(number), Channel: p.Channel, Thread: p.Thread,
		Text: parts[number], Job: p.Job, Reply: p.Kind == store.ReplyPost,
	}
	if number > 0 {
		m.Thread = cmp.Or(p.Thread, p.TS)
		return m
	}
	m.Mention, m.Buttons, m.Footer, m.Menu, m.Chart = p.Mention, p.Buttons, footerOf(p), p.Menu, p.Chart
	return m
}

// sendOnce sends a part, unless an earlier attempt turns out to have arrived, and returns its timestamp.
func (o Outbox) sendOnce(ctx context.Context, p *store.Post, m post.Part) (string, *fault.Error, error) {
	if ts, failure := o.find(ctx, p, m); ts != "" || failure != nil {
		return ts, failure, nil
	}
	ambiguousBefore := p.AmbiguousAt
	if err := o.markAmbiguous(ctx, p); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ts, err := o.Messenger.Send(ctx, m)
	failure := classified(err)
	if failure != nil && !failure.Ambiguous {
		p.AmbiguousAt = ambiguousBefore
	}
	return ts, failure, nil
}

// find looks for a part that may have arrived. Where the history cannot be read, a repeat is better than a loss.
func (o Outbox) find(ctx context.Context, p *store.Post, m post.Part) (string, *fault.Error) {
	if p.AmbiguousAt.IsZero() {
		return "", nil
	}
	ts, err := o.Messenger.Find(ctx, m, p.AmbiguousAt)
	failure := classified(err)
	if failure != nil && ctx.Err() == nil && (!failure.Retryable || failure.Ambiguous && p.Attempts >= blindAfter) {
		return "", nil
	}
	return ts, failure
}

// update makes a post's first message show what its row now holds. Doing that twice is
// the same as once, so nothing need be looked for. A post that never arrived needs none.
func (o Outbox) update(ctx context.Context, p *store.Post, changed store.Post) (*fault.Error, error) {
	updater, can := o.Messenger.(post.Updater)
	if !can || changed.TS == "" {
		return nil, nil
	}
	if err := o.markAmbiguous(ctx, p); err != nil {
		return nil, err
	}
	// Until that mark, later changes have counted on this update.
	if err := o.DB.Read(ctx, func(r *store.Reader) { changed, _ = r.Post(changed.ID) }); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return classified(updater.Update(ctx, changed.TS, partOf(changed, o.Messenger.Split(changed.Text), 0))), nil
}

func footerOf(p store.Post) string {
	return strings.TrimPrefix(strings.Join(append([]string{p.Footer}, p.Pressed...), " · "), " · ")
}
