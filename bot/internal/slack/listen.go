package slack

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const (
	maxRetry    = 30 * time.Second
	dialTimeout = 15 * time.Second
	// The library replaces a lost socket at once: these slow it down if each new one is lost too.
	dialInterval = 5 * time.Second
	dialBurst    = 5
	// inboxSize is how many messages may wait for Hear before commands and clicks wait too.
	inboxSize = 1024
)

// listener is one call of Listen.
type listener struct {
	*Client
	handler   view.Handler
	connected func(context.Context)
	dialer    *websocket.Dialer

	inbox chan delivery
	work  sync.WaitGroup

	// retry belongs to Listen's own goroutine.
	retry time.Duration
}

// Listen hands what people do to h until ctx ends, then waits for h and returns
// nil. It connects again after any failure but a refused token, which it returns
// as a permanent *fault.Error. Each time that a connection is ready, connected,
// if not nil, is called with a context that ends with the connection. No event is
// handed over until it returns, so it must be quick.
func (c *Client) Listen(ctx context.Context, h view.Handler, connected func(context.Context)) error {
	l := &listener{Client: c, handler: h, connected: connected, dialer: c.dialer(), inbox: make(chan delivery, inboxSize), retry: c.timing.firstRetry}
	defer l.work.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.work.Go(func() { l.hearInOrder(ctx) })

	for {
		f := l.connect(ctx)
		if ctx.Err() != nil {
			break
		}
		repeated := c.State().Trouble == f.Message()
		c.setState(false, f.Message())
		if refusesToken(f) || lacksScope(f) || errors.Is(f, errNotABot) {
			return fault.Error{Err: f.Err}.Saying(f.Cause, f.Hint)
		}
		if !repeated {
			c.log.Warn("cannot connect to Slack: trying again", "error", f)
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(l.retry, f.RetryAfter)):
		}
		l.retry = min(2*l.retry, maxRetry)
	}
	c.setState(false, message.Message{})
	return nil
}

func (c *Client) dialer() *websocket.Dialer {
	dials := c.limiter(dialInterval, dialBurst)
	return &websocket.Dialer{
		Proxy:            http.ProxyFromEnvironment,
		HandshakeTimeout: dialTimeout,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if err := dials.Wait(ctx); err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

// connect serves one socket after another, until one cannot be opened or ctx
// ends. The library would go on by itself, but waits up to five minutes between
// attempts, and never gives up on the wrong kind of token.
func (l *listener) connect(ctx context.Context) *fault.Error {
	if _, err := l.identify(ctx); err != nil {
		return classify(err)
	}

	socket := socketmode.New(l.api, socketmode.OptionDialer(l.dialer), socketmode.OptionPingInterval(l.timing.ping))
	running, stop := context.WithCancelCause(ctx)
	var library sync.WaitGroup
	library.Go(func() { stop(socket.RunContext(running)) })
	defer library.Wait()

	hangUp := func() {}
	for {
		select {
		case <-running.Done():
			hangUp()
			return classifyApp(context.Cause(running))
		case event := <-socket.Events:
			switch event.Type {
			case socketmode.EventTypeHello:
				hangUp = l.greet(running, event.Request.NumConnections)
			case socketmode.EventTypeConnecting:
				hangUp()
				if l.State().Connected {
					l.setState(false, message.New("slack.reconnecting"))
				}
			case socketmode.EventTypeConnectionError:
				stop(connectionError(event))
			default:
				if request, ok := requestIn(event); ok {
					l.dispatch(ctx, request, func(payload any) {
						_ = socket.AckCtx(running, request.EnvelopeID, payload) // Slack repeats what is not acknowledged.
					})
				}
			}
		}
	}
}

// greet starts what lasts as long as a connection, and returns the function that ends it.
func (l *listener) greet(ctx context.Context, sockets int) (hangUp func()) {
	ctx, hangUp = context.WithCancel(ctx)
	l.retry = l.timing.firstRetry
	l.log.Info("connected to Slack")
	l.noteHello(sockets)
	l.setState(true, message.Message{})
	if sockets > 1 {
		l.work.Go(func() { l.recount(ctx) })
	}
	if l.connected != nil {
		l.connected(ctx)
	}
	return hangUp
}

func connectionError(event socketmode.Event) error {
	if failure, ok := event.Data.(*slackapi.ConnectionErrorEvent); ok {
		return failure.ErrorObj
	}
	return errors.New("the socket could not be opened")
}

// requestIn returns an event's envelope, also if the library does not know what is inside.
func requestIn(event socketmode.Event) (request socketmode.Request, ok bool) {
	if bad, isBad := event.Data.(*socketmode.ErrorBadMessage); isBad {
		if err := json.Unmarshal(bad.Message, &request); err != nil {
			return request, false
		}
	} else if event.Request != nil {
		request = *event.Request
	}
	return request, request.EnvelopeID != ""
}
