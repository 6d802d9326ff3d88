package app

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// caughtUpTo is when the DMs were last fetched. What is fetched twice is known by its timestamp.
	caughtUpTo = store.Fact[time.Time]("caughtUpTo")
	// furthestBack stays within the time for which answered messages are known.
	furthestBack = store.TurnsKept - 24*time.Hour
	// tokenRetry is how often a refused token is tried again, and statePoll how often the socket's state is stored.
	tokenRetry, statePoll = time.Minute, 5 * time.Second
)

// hearSlack keeps a socket open with the tokens in force. A token that is refused from the start
// ends the process, so that whoever started it sees why. One revoked later must not stop the jobs.
func (p *process) hearSlack(ctx context.Context) error {
	var everConnected atomic.Bool
	var told string
	for ctx.Err() == nil {
		client := p.slack.current()
		listening, cancel := context.WithCancel(ctx)
		watched := make(chan struct{})
		go func() {
			defer close(watched)
			defer cancel()
			p.watchLink(listening, client)
		}()
		err := client.Listen(listening, p.bot, func(ctx context.Context) {
			everConnected.Store(true)
			p.publish(ctx, connection(client))
			p.catchUp(ctx, client)
		})
		if err != nil && everConnected.Load() {
			if p.engine.Log().Error("Slack refuses the connection", "error", err); told != err.Error() {
				told = err.Error()
				p.engine.Tell(ctx, "Jobs run on, but I cannot hear you: "+told)
			}
			select {
			case <-listening.Done():
			case <-time.After(tokenRetry):
			}
			err = nil
		}
		cancel()
		if <-watched; err != nil {
			return err
		}
	}
	return nil
}

// watchLink keeps the pairing code and the stored state current, and fetches what could not be stored, until ctx ends or the tokens change.
func (p *process) watchLink(ctx context.Context, client *slack.Client) {
	ticker := time.NewTicker(statePoll)
	defer ticker.Stop()
	var published command.Connection
	for reloaded := p.engine.Reloaded(); p.slack.current() == client; reloaded = p.engine.Reloaded() {
		p.offerPairing(p.Out)
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		case <-ticker.C:
			if now := connection(client); now != published {
				published = now
				p.publish(ctx, now)
			}
			if published.Connected && p.unheard.Swap(false) {
				p.catchUp(ctx, client)
			}
		}
	}
}

func connection(client *slack.Client) command.Connection {
	state := client.State()
	return command.Connection{Front: "Slack", Connected: state.Connected, Since: state.Since, Problem: state.Problem}
}

// catchUp fetches the DMs that came while there was no socket. New messages wait for them, briefly, so that all are answered in order.
func (b *bot) catchUp(ctx context.Context, client *slack.Client) {
	now, settings := b.engine.Now(), b.engine.Snapshot().Settings
	var since time.Time
	err := b.engine.DB().Read(ctx, func(r *store.Reader) { since = caughtUpTo.Get(r) })
	if !since.IsZero() {
		if oldest := now.Add(-furthestBack); since.Before(oldest) {
			since = oldest
		}
		b.holdTurns(ctx, true)
		defer b.holdTurns(context.WithoutCancel(ctx), false)
		for _, user := range slices.Concat(settings.Owners, settings.Members) {
			if failure := b.fetchMissed(ctx, client, user, since); failure != nil && (fault.Of(failure).Passing || store.Failed(failure) || ctx.Err() != nil) {
				err = failure
			}
		}
	}
	if err == nil {
		err = b.engine.DB().Write(ctx, func(w *store.Tx) { caughtUpTo.Set(w, now) })
	}
	if err != nil && ctx.Err() == nil {
		b.engine.Log().Warn("missed messages will be fetched at the next connection", "error", err)
	}
}

func (b *bot) fetchMissed(ctx context.Context, client *slack.Client, user string, since time.Time) error {
	const tries, skew = 5, time.Minute
	for try := 1; ; try++ {
		missed, err := client.Missed(ctx, user, since.Add(-skew))
		for _, m := range missed {
			if err == nil {
				err = b.Hear(ctx, m)
			}
		}
		if err == nil || !fault.Of(err).Passing || try == tries {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(fault.Of(err).RetryAfter, time.Second<<try)):
		}
	}
}

func (b *bot) holdTurns(ctx context.Context, hold bool) {
	b.catching.Lock()
	defer b.catching.Unlock()
	if b.catchingUp = hold; !hold {
		_ = b.engine.Change(ctx, func(w *store.Tx) { w.ReleaseTurns() }) // their wait ends by itself
	}
}
