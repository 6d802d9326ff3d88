package app

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs/message"
)

// tokenRetry is how often a refused token is tried again, and statePoll how often the socket's state is stored.
const tokenRetry, statePoll = time.Minute, 5 * time.Second

// hearSlack keeps a socket open with the tokens in force. A token that is refused from the start
// ends the process, so that whoever started it sees why. One revoked later must not stop the jobs.
func (p *process) hearSlack(ctx context.Context) error {
	var everConnected atomic.Bool
	var told message.Message
	for ctx.Err() == nil {
		client := p.slack.current()
		listening, cancel := context.WithCancel(ctx)
		var beside sync.WaitGroup
		beside.Go(func() {
			defer cancel()
			p.watchLink(listening, client)
		})
		h := &hearing{bot: p.bot, client: client}
		beside.Go(func() { h.keepCaughtUp(listening) })
		beside.Go(func() { h.watchFollowers(listening) })
		err := client.Listen(listening, h, func(ctx context.Context) {
			everConnected.Store(true)
			h.connected()
			beside.Go(func() { p.publish(ctx, connection(client)) })
		})
		if err != nil && everConnected.Load() {
			p.engine.Log().Error("Slack refuses the connection", "error", err)
			if problem := message.Of(err); problem != told {
				told = problem
				p.engine.Notify(ctx, message.New("serving.deaf", "problem", problem))
			}
			select {
			case <-listening.Done():
			case <-time.After(tokenRetry):
			}
			err = nil
		}
		cancel()
		beside.Wait()
		if err != nil {
			return err
		}
	}
	return nil
}

// watchLink keeps the pairing code and the stored state current, until ctx ends or the tokens change.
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
		}
	}
}

func connection(client *slack.Client) command.Connection {
	state := client.State()
	return command.Connection{Front: "Slack", Connected: state.Connected, Since: state.Since, Problem: state.Problem, Trouble: state.Trouble}
}
