package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// caughtUpTo is when missed messages were last fetched in full. What is fetched twice is known by its timestamp.
	caughtUpTo = jobs.Fact[time.Time]("caughtUpTo")
	// furthestBack stays within the time for which answered messages are known.
	furthestBack = store.TurnsKept - 24*time.Hour
	// clockSkew is how far this machine's clock may be ahead of Slack's.
	clockSkew = time.Minute
	// firstBackoff and longestBackoff bound the wait after a fetch that failed.
	firstBackoff, longestBackoff = 2 * time.Second, 30 * time.Second
	// triesUntilTold is about five minutes' worth.
	triesUntilTold = 14
)

// requestCatchUp has the missed messages fetched. New messages wait for them, briefly, so that all are answered in order.
func (b *bot) requestCatchUp() {
	select {
	case b.behind <- struct{}{}:
	default:
	}
}

// keepCaughtUp fetches the missed messages at each request, and tries until that works or ctx ends.
func (h *hearing) keepCaughtUp(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.behind:
		}
		h.catchUp(ctx)
	}
}

// catchUp holds new messages only through its first few tries, so that a long outage slows no answer.
// It gives way to a later request, which starts from the same time.
func (h *hearing) catchUp(ctx context.Context) {
	waiting := h.backlog.Load()
	release := func() { h.holdTurns(context.WithoutCancel(ctx), false) }
	h.holdTurns(ctx, true)
	defer time.AfterFunc(longestHold, release).Stop()

	f := fetch{hearing: h, began: h.engine.Now(), done: map[string]bool{}}
	for tries, backoff := 1, firstBackoff; ; tries, backoff = tries+1, min(2*backoff, longestBackoff) {
		err := f.try(ctx)
		ended := err == nil || ctx.Err() != nil
		if ended {
			release()
		}
		if waiting != nil {
			waiting.clear()
		}
		if ended {
			return
		}
		if tries == 1 {
			h.engine.Log().Warn("missed messages cannot be fetched yet, and will be tried again", "error", err)
		}
		if tries >= triesUntilTold && h.client.State().Connected {
			_ = f.tellUnread(ctx, everywhere, message.New("serving.missedLate", "problem", err)) // The next try does so again.
		}
		select {
		case <-ctx.Done():
			release()
			return
		case <-h.behind:
			h.requestCatchUp()
			return
		case <-time.After(max(backoff, fault.Of(err).RetryAfter)):
		}
	}
}

// everywhere stands in toldUnread for a fetch that keeps failing as a whole.
const everywhere = "*"

// fetch is one full fetch of missed messages, over as many tries as it takes.
type fetch struct {
	*hearing
	began time.Time
	// done has the people and the channels that an earlier try has dealt with.
	done map[string]bool
	// cut says what there was too much of.
	cut []message.Message
}

// try hears what has been written since the last full fetch. One DM or channel that fails holds up no other.
func (f *fetch) try(ctx context.Context) error {
	listeners, err := f.audience(ctx)
	if err != nil {
		return err
	}
	since, err := caughtUpTo.Get(ctx, f.engine)
	if err != nil {
		return err
	}
	if since.IsZero() {
		return caughtUpTo.Set(ctx, f.engine, f.began)
	}
	var notices []message.Message
	if oldest := f.began.Add(-furthestBack); since.Before(oldest) {
		since = oldest
		notices = append(notices, message.New("serving.missedTooOld", "days", int(furthestBack/(24*time.Hour))))
	}
	since = since.Add(-clockSkew)
	if err := errors.Join(f.readDMs(ctx, since), f.readChannels(ctx, since, listeners), ctx.Err()); err != nil {
		return fault.Of(err)
	}
	if err := f.forget(ctx, toldUnread, func(t told) bool { return t.Channel == everywhere }); err != nil {
		return err
	}
	if notices = append(notices, f.cut...); notices == nil {
		return caughtUpTo.Set(ctx, f.engine, f.began)
	}
	owner := f.engine.Snapshot().Settings.FirstOwner()
	return caughtUpTo.SetAndFollowUp(ctx, f.engine, f.began, jobs.FollowUp{Owner: owner, Notice: message.Lines(notices...)})
}

func (f *fetch) readDMs(ctx context.Context, since time.Time) error {
	settings := f.engine.Snapshot().Settings
	var errs []error
	for _, user := range slices.Concat(settings.Owners, settings.Members) {
		errs = append(errs, f.read(ctx, user, user, since, func(missed slack.Missed) error {
			return f.hearEach(ctx, missed.Heard)
		}))
	}
	return errors.Join(errs...)
}

func (f *fetch) readChannels(ctx context.Context, since time.Time, listeners audience) error {
	const list = "#" // It stands in toldUnread for the list of channels.
	channels, err := f.client.Joined(ctx)
	if err := f.settle(ctx, list, err); err != nil {
		return err
	}
	// New messages for jobs wait only so long, so their channels come first.
	var followed, others []slack.Channel
	for _, channel := range channels {
		if slices.ContainsFunc(f.Followed(), channel.Is) {
			followed = append(followed, channel)
		} else {
			others = append(others, channel)
		}
	}
	var errs []error
	for _, channel := range slices.Concat(followed, others) {
		errs = append(errs, f.read(ctx, channel.ID, "#"+channel.Name, since, func(missed slack.Missed) error {
			news := slices.DeleteFunc(missed.Heard, func(m view.Incoming) bool { return !slack.TimeOf(m.TS).After(listeners.People[m.User]) })
			return errors.Join(f.hearEach(ctx, news), f.overhearEach(ctx, channel, missed.Said, listeners))
		}))
	}
	return errors.Join(errs...)
}

// read hands what was missed in a DM or a channel to take, unless an earlier try has.
func (f *fetch) read(ctx context.Context, id, name string, since time.Time, take func(slack.Missed) error) error {
	if f.done[id] {
		return nil
	}
	missed, readErr := f.client.Missed(ctx, id, since, f.admits)
	if err := f.settle(ctx, id, readErr); err != nil {
		return err
	}
	if readErr == nil {
		if err := take(missed); err != nil {
			return err
		}
	}
	if missed.More {
		f.cut = append(f.cut, message.New("serving.missedTooMany", "channel", name))
	}
	f.done[id] = true
	return nil
}

// settle takes the result of reading something from Slack, and returns an error if that is to be tried again.
// What can never be read is told once, until it can.
func (f *fetch) settle(ctx context.Context, what string, err error) error {
	switch {
	case err == nil:
		return f.forget(ctx, toldUnread, func(t told) bool { return t.Channel == what })
	case fault.Of(err).Retryable, fault.Of(err).Shared:
		return err
	}
	return f.tellUnread(ctx, what, message.New("serving.missedUnread", "problem", err))
}

func (f *fetch) tellUnread(ctx context.Context, what string, notice message.Message) error {
	return f.tellOnce(ctx, toldUnread, told{Owner: f.engine.Snapshot().Settings.FirstOwner(), Channel: what}, notice)
}

func (f *fetch) hearEach(ctx context.Context, missed []view.Incoming) error {
	for _, m := range missed {
		if err := f.hear(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetch) overhearEach(ctx context.Context, channel slack.Channel, missed []post.Said, listeners audience) error {
	for _, said := range missed {
		for target, ids := range listeners.followersAt(channel, said.Time) {
			said.Jobs = ids
			if err := f.engine.Overhear(ctx, target, said); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bot) holdTurns(ctx context.Context, hold bool) {
	b.holdingMu.Lock()
	defer b.holdingMu.Unlock()
	if b.holding && !hold {
		_ = b.engine.Conversations().ReleaseTurns(ctx) // If this fails, their wait ends by itself.
	}
	b.holding = hold
}
