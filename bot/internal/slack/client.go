// Package slack is the Slack front end: it delivers posts through the Web API,
// and hears people through Socket Mode. No other package imports slack-go.
package slack

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	reactionTimeout = 3 * time.Second
	workingReaction = "eyes"
)

// Config says how to reach Slack.
type Config struct {
	// BotToken (xoxb-) serves the Web API. AppToken (xapp-) is needed only by Listen and Check.
	BotToken, AppToken string
	// APIURL defaults to Slack's own.
	APIURL string
	// Log may be nil.
	Log *slog.Logger
	// Unpaced lifts Vigil's own rate limits, for tests and benchmarks.
	Unpaced bool
}

// Client is one Slack app in one workspace. It is safe for concurrent use.
type Client struct {
	// Language gives the language of the client's own words, each time that it has some.
	// Set it before the client is used. Without it they are English.
	Language func() message.Language

	api      *slackapi.Client
	apiURL   string
	botToken string
	http     *http.Client
	log      *slog.Logger
	unpaced  bool
	timing   timing

	self      atomic.Pointer[identity] // set by identify
	reactions sync.WaitGroup
	closing   chan struct{}
	witness   witness

	mu         sync.Mutex
	state      State
	refusal    message.Message          // why Slack refused the bot token at the latest post
	pacers     map[string]*rate.Limiter // by channel id
	channels   map[string]string        // the ids of the bot's channels, by name
	listedAt   time.Time                // when channels was filled
	dms        map[string]string        // by user id
	names      map[string]string        // by user id
	namesSince time.Time                // when names was emptied
}

// timing holds the waits that tests shorten.
type timing struct {
	firstRetry  time.Duration // before connecting again; it doubles
	ping        time.Duration // without a ping, until a socket counts as dead
	timeout     time.Duration // until "working on it"; Slack's triggers last 3 s
	recount     time.Duration // until Slack has noticed that our last socket is gone
	maxPageWait time.Duration // for the next page of a read that Slack limits
}

var (
	_ post.Messenger = (*Client)(nil)
	_ post.Updater   = (*Client)(nil)
	_ post.Channels  = (*Client)(nil)
)

// New returns a client, which can post without Listen. It makes no request.
func New(config Config) *Client {
	web := newHTTPClient()
	apiURL := strings.TrimSuffix(cmp.Or(config.APIURL, slackapi.APIURL), "/") + "/"
	return &Client{
		api: slackapi.New(config.BotToken,
			slackapi.OptionAppLevelToken(config.AppToken),
			slackapi.OptionAPIURL(apiURL),
			slackapi.OptionHTTPClient(webAPI{web})),
		apiURL:   apiURL,
		botToken: config.BotToken,
		http:     web,
		log:      cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		unpaced:  config.Unpaced,
		timing:   timing{firstRetry: 250 * time.Millisecond, ping: 30 * time.Second, timeout: 2 * time.Second, recount: time.Minute, maxPageWait: time.Minute},
		closing:  make(chan struct{}),
		state:    State{Since: time.Now()},
		pacers:   map[string]*rate.Limiter{},
		dms:      map[string]string{},
	}
}

// Close takes back the reactions of Working and frees idle connections. It does not end Listen.
func (c *Client) Close() {
	c.mu.Lock()
	if !c.closed() {
		close(c.closing)
	}
	c.mu.Unlock()
	c.reactions.Wait()
	c.http.CloseIdleConnections()
}

func (c *Client) closed() bool {
	select {
	case <-c.closing:
		return true
	default:
		return false
	}
}

// Working marks a message with a reaction until done is called or ctx ends.
// Neither call waits for Slack, and a failure is only logged.
func (c *Client) Working(ctx context.Context, channel, ts string) (done func()) {
	ctx, done = context.WithCancel(ctx)
	react := func(change func(context.Context, string, slackapi.ItemRef) error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reactionTimeout)
		defer cancel()
		if err := change(ctx, workingReaction, slackapi.NewRefToMessage(channel, ts)); err != nil {
			c.log.Debug("cannot change a reaction", "error", classify(err))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed() {
		c.reactions.Go(func() {
			react(c.api.AddReactionContext)
			select {
			case <-ctx.Done():
			case <-c.closing:
			}
			react(c.api.RemoveReactionContext)
		})
	}
	return done
}

func (c *Client) language() message.Language {
	if c.Language == nil {
		return message.English
	}
	return c.Language()
}

// say is for the client's own fixed sentences, which hold no secret.
func (c *Client) say(m message.Message) string { return m.In(c.language()) }

func (c *Client) limiter(every time.Duration, burst int) *rate.Limiter {
	if c.unpaced {
		every = 0
	}
	return rate.NewLimiter(rate.Every(every), burst)
}
