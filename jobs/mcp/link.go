package mcp

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/proc"
)

const (
	// startLimit leaves time for a launcher that downloads the server first.
	startLimit = 2 * time.Minute
	// exitGrace is how long a server gets to exit by itself once its pipes have closed.
	exitGrace = 500 * time.Millisecond
)

// link is one life of a connection to a server.
type link struct {
	server Server
	life   context.Context
	end    context.CancelFunc

	// ready is closed once session or failure is set.
	ready   chan struct{}
	session *sdk.ClientSession
	failure *fault.Error

	process    atomic.Pointer[proc.Process]
	overflowed atomic.Bool // The server wrote too long a line.
	retired    atomic.Bool // It takes no new users, and ends with its last.
	users      int         // Guarded by the Pool's mutex.
}

func newLink(parent context.Context, s Server) *link {
	s.Argv, s.Env, s.Headers = slices.Clone(s.Argv), slices.Clone(s.Env), maps.Clone(s.Headers)
	life, end := context.WithCancel(parent)
	return &link{server: s, life: life, end: end, ready: make(chan struct{})}
}

func (l *link) endIfUnused() {
	if l.users == 0 && l.retired.Load() {
		l.end()
	}
}

// await waits for the start. A caller that gives up leaves it going, for the next.
func (l *link) await(ctx context.Context) *fault.Error {
	select {
	case <-l.ready:
		if l.failure == nil {
			return nil
		}
		own := *l.failure
		return &own
	case <-ctx.Done():
		cause := l.withLastWords(message.New("mcpServer.starting", "server", l.server.Name))
		return fault.Error{Retryable: true, Err: ctx.Err()}.Saying(cause, l.server.hint())
	}
}

// run connects, waits for the link to end or break, and cleans up.
func (l *link) run() {
	open := l.spawn
	if l.server.URL != "" {
		open = l.server.dial
	}
	transport, hangUp, err := open()
	if err != nil {
		failure := fault.Of(err)
		cause, hint := failure.Cause, failure.Hint
		l.fail(fault.Error{Err: failure.Err}.Saying(message.New("mcpServer.didNotStart", "server", l.server.Name, "cause", cause), hint))
		return
	}
	defer hangUp()
	if failure := l.connect(transport); failure != nil {
		l.fail(failure)
		return
	}
	close(l.ready)
	context.AfterFunc(l.life, func() { _ = l.session.Close() })
	_ = l.session.Wait() // Each call in flight gets the error itself.
	l.retired.Store(true)
}

func (l *link) fail(failure *fault.Error) {
	l.failure = failure
	l.retired.Store(true)
	close(l.ready)
}

func (l *link) connect(transport sdk.Transport) *fault.Error {
	ctx, cancel := context.WithTimeout(l.life, startLimit)
	defer cancel()
	// Empty capabilities: a server gets no roots, sampling or elicitation.
	client := sdk.NewClient(&sdk.Implementation{Name: "vigil", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	var t trace
	session, err := client.Connect(t.attach(ctx), transport, nil)
	if err != nil {
		failure := l.explain(ctx, err, &t)
		failure.Ambiguous = false
		failure.Retryable = failure.Retryable && l.server.URL != "" // A program that cannot start will not mend itself.
		return failure
	}
	l.session = session
	return nil
}

// spawn starts the server's program, and returns the function that stops it.
func (l *link) spawn() (sdk.Transport, func(), error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	answers, stdout := io.Pipe()
	process, err := proc.Start(proc.Command{Argv: l.server.Argv, Dir: l.server.Dir, Env: l.server.Env}, stdin, stdout)
	_ = stdin.Close() // The child has its own copy.
	if err != nil {
		_ = requests.Close()
		return nil, nil, err
	}
	l.process.Store(process)
	go func() {
		<-process.Done()
		_ = stdout.Close()
	}()
	// Closing the pipes asks the server to exit, and frees a write that it never read.
	closePipes := func() { _, _ = requests.Close(), answers.Close() }
	context.AfterFunc(l.life, closePipes)
	hangUp := func() {
		closePipes()
		_ = l.awaitExit()
		process.Stop()
	}
	reader := &limiter{ReadCloser: answers, perLine: true, overflowed: &l.overflowed}
	return &sdk.IOTransport{Reader: reader, Writer: requests}, hangUp, nil
}

// awaitExit gives the server's program a moment to exit, and returns how it failed, if it did.
func (l *link) awaitExit() error {
	process := l.process.Load()
	if process == nil {
		return nil
	}
	select {
	case <-process.Done():
		return process.Err()
	case <-time.After(exitGrace):
		return nil
	}
}
