// Package slacktest is a fake Slack on loopback: the Web API and Socket Mode.
// It holds a bot to its app manifest and to Slack's size limits, keeps history,
// plays the people, and fails on request.
package slacktest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// The tokens that the server takes.
const (
	BotToken = "xoxb-slacktest"
	AppToken = "xapp-slacktest"
)

// The bot's user, and three people. Any other id that starts with U serves as well.
const (
	Bot      = "U0BOT00000"
	Owner    = "U0OWNER000"
	Member   = "U0MEMBER00"
	Stranger = "U0STRANGER"
)

// The channels, each named as its constant in lower case. The bot is in all but Closed.
const (
	General = "C0GENERAL0"
	Markets = "C0MARKETS0"
	Private = "C0PRIVATE0"
	Closed  = "C0CLOSED00"
)

const botID = "B0BOT00000"

// OtherBot is the id of the bot that writes a Message with OtherBot set.
const OtherBot = "B0OTHER000"

// DM returns the id of the channel between the bot and user.
func DM(user string) string { return "D" + user }

// Options adjust a server. The zero value serves.
type Options struct {
	// Manifest is the app manifest's path. The default is the nearest app-manifest.yml in or above the working folder.
	Manifest string
	// Now gives the time for timestamps. The default is time.Now.
	Now func() time.Time
	// PageSize caps every page of a list. The default is 200.
	PageSize int
	// BareClicks leaves a message's text and blocks out of a click on it.
	BareClicks bool
	// NoPings makes every socket look dead to a client that waits for pings.
	NoPings bool
	// NoCharts refuses every message that has a chart.
	NoCharts bool
	// Zone and Locale are in everyone's profile.
	Zone, Locale string
}

// Channel is a channel of the workspace.
type Channel struct {
	ID, Name                  string
	Private, Joined, Archived bool
}

// Server is one workspace with one app installed. It is safe for concurrent use.
type Server struct {
	options Options
	app     app
	web     *httptest.Server
	closing chan struct{}
	once    sync.Once
	sockets sync.WaitGroup

	mu         sync.Mutex
	changed    chan struct{} // closed and replaced at every change
	micros     int64
	serial     int
	channels   []Channel
	history    []*message // of every channel, oldest first
	posts      []Post     // the bot's part of history
	ephemeral  []Post
	views      []View
	responses  map[string][]Post // by the id in a response_url
	calls      map[string]int
	pings      int
	used       map[string]bool // scopes and events
	faults     []Fault
	readFaults []Fault
	revoked    map[string]bool
	offline    bool
	expired    bool                // every response_url
	others     int                 // sockets that are counted in a greeting, and get no events
	modals     map[string]sentView // by id
	links      []*link
	acks       map[string]*ack // by the id of an envelope that is waited for; nil until it comes
}

// Start starts a server, which the caller must Close.
func Start(options Options) (*Server, error) {
	app, err := readManifest(options.Manifest)
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.PageSize = cmp.Or(options.PageSize, 200)
	s := &Server{
		options: options, app: app, closing: make(chan struct{}), changed: make(chan struct{}),
		responses: map[string][]Post{}, calls: map[string]int{}, used: map[string]bool{}, revoked: map[string]bool{},
		acks: map[string]*ack{}, modals: map[string]sentView{},
		channels: []Channel{
			{ID: General, Name: "general", Joined: true},
			{ID: Markets, Name: "markets", Joined: true},
			{ID: Private, Name: "private", Joined: true, Private: true},
			{ID: Closed, Name: "closed"},
		},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("POST /respond/{id}", s.serveResponse)
	mux.HandleFunc("GET /files/{ts}", s.serveFile)
	mux.HandleFunc("GET /signin", serveSignIn)
	mux.HandleFunc("GET /socket", s.serveSocket)
	s.web = httptest.NewServer(mux)
	return s, nil
}

// Close stops the server and waits for its goroutines.
func (s *Server) Close() {
	s.once.Do(func() {
		close(s.closing)
		s.Offline(true)
		s.web.Close()
		s.sockets.Wait()
	})
}

// APIURL is the value for SLACK_API_URL.
func (s *Server) APIURL() string { return s.web.URL + "/api/" }

// Env returns the variables that point a process at the server.
func (s *Server) Env() []string {
	return []string{"SLACK_API_URL=" + s.APIURL(), "SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

// SetChannel adds a channel, or replaces the one with the same ID.
func (s *Server) SetChannel(channel Channel) {
	s.change(func() {
		s.channels = append(slices.DeleteFunc(s.channels, func(c Channel) bool { return c.ID == channel.ID }), channel)
	})
}

// Wait blocks until done returns true. It asks again after each change in the
// server, whose methods done may call.
func (s *Server) Wait(ctx context.Context, done func() bool) error {
	for {
		changed := read(s, func() chan struct{} { return s.changed })
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// change runs edit under the lock, and wakes all who wait.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	close(s.changed)
	s.changed = make(chan struct{})
}

// read runs get under the lock.
func read[T any](s *Server, get func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return get()
}

// timestamp is later than any before it. The caller holds the lock.
func (s *Server) timestamp() string {
	s.micros = max(s.micros+1, s.options.Now().UnixMicro())
	return fmt.Sprintf("%010d.%06d", s.micros/1e6, s.micros%1e6)
}

// id is unlike any before it. The caller holds the lock.
func (s *Server) id(prefix string) string {
	s.serial++
	return fmt.Sprint(prefix, s.serial)
}
