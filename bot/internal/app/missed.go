package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// caughtUpTo is when the DMs were last fetched in full. What is fetched twice is known by its timestamp.
	caughtUpTo = jobs.Fact[time.Time]("caughtUpTo")
	// furthestBack stays within the time for which answered messages are known.
	furthestBack = store.TurnsKept - 24*time.Hour
	// clockSkew is how far this machine's clock may be ahead of Slack's.
	clockSkew = time.Minute
	// firstBackoff and longestBackoff bound the wait after a fetch that failed.
	firstBackoff, longestBackoff = 2 * time.Second, 30 * time.Second
)

// requestCatchUp has the missed DMs fetched. New messages wait for them, briefly, so that all are answered in order.
func (b *bot) requestCatchUp() {
	select {
	case b.behind <- struct{}{}:
	default:
	}
}

// keepCaughtUp fetches the missed DMs at each request, and tries until that works or ctx ends.
func (b *bot) keepCaughtUp(ctx context.Context, client *slack.Client) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.behind:
		}
		b.catchUp(ctx, client)
	}
}

// catchUp holds new turns only through its first few tries, so that a long outage slows no answer.
func (b *bot) catchUp(ctx context.Context, client *slack.Client) {
	b.holdTurns(ctx, true)
	defer b.holdTurns(context.WithoutCancel(ctx), false)
	for backoff := firstBackoff; ; backoff = min(2*backoff, longestBackoff) {
		err := b.fetchMissed(ctx, client)
		if err == nil || ctx.Err() != nil {
			return
		}
		if backoff == firstBackoff {
			b.engine.Log().Warn("missed messages cannot be fetched yet, and will be tried again", "error", err)
		}
		wait := max(backoff, fault.Of(err).RetryAfter)
		if wait > longestHold/2 {
			b.holdTurns(ctx, false)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// fetchMissed hears what each person has written since the last full fetch. A DM that
// can never be read is passed over. After any other failure the next fetch starts from the same time.
func (b *bot) fetchMissed(ctx context.Context, client *slack.Client) error {
	now := b.engine.Now()
	since, err := caughtUpTo.Get(ctx, b.engine)
	if err != nil {
		return err
	}
	if since.IsZero() {
		return caughtUpTo.Set(ctx, b.engine, now)
	}
	if oldest := now.Add(-furthestBack); since.Before(oldest) {
		since = oldest
	}
	settings := b.engine.Snapshot().Settings
	var retryable error
	for _, user := range slices.Concat(settings.Owners, settings.Members) {
		missed, err := client.Missed(ctx, user, since.Add(-clockSkew))
		if err != nil {
			if fault.Of(err).Retryable || fault.Of(err).Shared {
				retryable = err
			}
			continue
		}
		for _, m := range missed {
			if err := b.hear(ctx, m); err != nil {
				return err
			}
		}
	}
	if err := cmp.Or(retryable, ctx.Err()); err != nil {
		return err
	}
	return caughtUpTo.Set(ctx, b.engine, now)
}

func (b *bot) holdTurns(ctx context.Context, hold bool) {
	b.holdingMu.Lock()
	defer b.holdingMu.Unlock()
	if b.holding && !hold {
		_ = b.engine.ReleaseTurns(ctx) // If this fails, their wait ends by itself.
	}
	b.holding = hold
}
