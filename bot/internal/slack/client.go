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
	"time"

	slackapi "github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/vigil/vigil/jobs/post"
)

const (
	requestTimeout  = 20 * time.Second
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
	api     *slackapi.Client
	http    *http.Client
	log     *slog.Logger
	unpaced bool
	timing  timing

	reactions sync.WaitGroup
	closing   chan struct{}

	mu       sync.Mutex
	state    State
	refusal  string                   // why Slack refused the bot token at the latest post
	pacers   map[string]*rate.Limiter // by channel id
	channels map[string]string        // the ids of the bot's channels, by name
	dms      map[string]string        // by user id
}

// timing holds the waits that tests shorten.
type timing struct {
	firstRetry time.Duration // before connecting again; it doubles
	ping       time.Duration // without a ping, until a socket counts as dead
	patience   time.Duration // until "working on it"; Slack's triggers last 3 s
}

var _ post.Messenger = (*Client)(nil)

// New returns a client, which can post without Listen. It makes no request.
func New(config Config) *Client {
	web := &http.Client{
		Timeout:   requestTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute},
	}
	return &Client{
		api: slackapi.New(config.BotToken,
			slackapi.OptionAppLevelToken(config.AppToken),
			slackapi.OptionAPIURL(strings.TrimSuffix(cmp.Or(config.APIURL, slackapi.APIURL), "/")+"/"),
			slackapi.OptionHTTPClient(web)),
		http:    web,
		log:     cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		unpaced: config.Unpaced,
		timing:  timing{firstRetry: 250 * time.Millisecond, ping: 30 * time.Second, patience: 2 * time.Second},
		closing: make(chan struct{}),
		state:   State{Since: time.Now()},
		pacers:  map[string]*rate.Limiter{},
		dms:     map[string]string{},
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

// State is how the socket stands.
type State struct {
	Connected bool
	// Since is when Connected last changed.
	Since time.Time
	// Problem says why there is no connection, or that the bot token is refused; else it is "".
	Problem string
}

// State returns how the socket stands now.
func (c *Client) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Problem = cmp.Or(state.Problem, c.refusal)
	return state
}

func (c *Client) setState(connected bool, problem string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if connected != c.state.Connected {
		c.state.Since = time.Now()
	}
	c.state.Connected, c.state.Problem = connected, problem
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

// UserName returns a person's name, or their id if Slack does not give it.
func (c *Client) UserName(ctx context.Context, id string) string {
	user, err := c.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return id
	}
	return cmp.Or(user.RealName, user.Profile.DisplayName, user.Name, id)
}

func (c *Client) limiter(every time.Duration, burst int) *rate.Limiter {
	if c.unpaced {
		every = 0
	}
	return rate.NewLimiter(rate.Every(every), burst)
}
