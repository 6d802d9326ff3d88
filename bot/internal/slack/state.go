package slack

import (
	"cmp"
	"context"
	"time"

	"github.com/slack-go/slack/socketmode"

	"github.com/vigil/vigil/jobs/message"
)

// recountsApart is how many times longer than the first recount each later one waits.
const recountsApart = 10

// State is how the socket stands.
type State struct {
	Connected bool
	// Since is when Connected last changed.
	Since time.Time
	// Others counts the app's other sockets, among which Slack shares its events.
	Others int
	// Trouble says why there is no connection, that the bot token is refused, or that
	// there are other sockets. Problem is the same in English.
	Trouble message.Message
	Problem string
}

// State returns how the socket stands now.
func (c *Client) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Trouble = cmp.Or(state.Trouble, c.refusal)
	if state.Trouble.IsZero() && state.Others > 0 {
		state.Trouble = message.New("slack.otherConnections")
	}
	if !state.Trouble.IsZero() {
		state.Problem = state.Trouble.String()
	}
	return state
}

func (c *Client) setState(connected bool, trouble message.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if connected != c.state.Connected {
		c.state.Since = time.Now()
	}
	c.state.Connected = connected
	c.state.Trouble = trouble
}

func (c *Client) setOthers(others int) {
	c.mu.Lock()
	before := c.state.Others
	c.state.Others = others
	c.mu.Unlock()
	if others > before {
		c.log.Warn("the Slack app has other connections, which get some of its events: stop any Vigil that runs elsewhere with these tokens", "others", others)
	} else if others == 0 && before > 0 {
		c.log.Info("the Slack app has no other connection any more")
	}
}

// noteHello takes the count of sockets in Slack's greeting. That includes this one, and
// may include our last, so one more is believed only if it was already known.
func (c *Client) noteHello(sockets int) {
	known := min(c.State().Others, sockets-1)
	c.setOthers(max(0, known, sockets-2))
}

// recount counts the sockets again once our last one must be gone, and then now and
// again for as long as there are others.
func (l *listener) recount(ctx context.Context) {
	for wait := l.timing.recount; ; wait = recountsApart * l.timing.recount {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		sockets, err := l.countSockets(ctx)
		if err != nil {
			l.warn(ctx, "cannot count the Slack app's connections", err)
			continue
		}
		others := max(0, sockets-2) // Ours are the one that listens and the one that counted.
		l.setOthers(others)
		if others == 0 {
			return
		}
	}
}

// countSockets opens a socket just for its greeting, the only place where Slack gives
// the count. An event that it gets in that moment is not acknowledged, so Slack repeats it.
func (l *listener) countSockets(ctx context.Context) (int, error) {
	_, address, err := l.api.StartSocketModeContext(ctx)
	if err != nil {
		return 0, classifyApp(err)
	}
	socket, _, err := l.dialer.DialContext(ctx, address, nil) //nolint:bodyclose // The socket owns the body.
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = socket.Close() }) // Nothing was written that could be lost.
	var hello socketmode.Request
	err = socket.ReadJSON(&hello)
	return hello.NumConnections, err
}
