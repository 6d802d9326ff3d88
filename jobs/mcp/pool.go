package mcp

import (
	"context"
	"errors"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// Pool shares one link to each server, by name. It starts a server when first
// asked, and afresh after it has died, has let a deadline pass, or has new
// settings. It is safe for concurrent use, and no server holds up another.
type Pool struct {
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	links map[string]*link
}

// NewPool returns a Pool with nothing started.
func NewPool() *Pool {
	life, end := context.WithCancel(context.Background())
	return &Pool{life: life, end: end, links: map[string]*link{}}
}

// Close fails the calls in flight, and returns once every server's processes are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.running.Wait()
}

type question[T any] func(context.Context, *sdk.ClientSession) (T, error)

// ask puts a question to a server. It asks a second time only if the server
// turned the first away unread, as one does that has forgotten the session.
func ask[T any](ctx context.Context, p *Pool, s Server, q question[T]) (T, *fault.Error) {
	var first trace
	answer, failure := askOnce(ctx, p, s, q, &first)
	if failure != nil && first.sessionUnknown() {
		return askOnce(ctx, p, s, q, new(trace))
	}
	return answer, failure
}

func askOnce[T any](ctx context.Context, p *Pool, s Server, q question[T], t *trace) (none T, _ *fault.Error) {
	l := p.acquire(s)
	if l == nil {
		return none, fault.Error{Retryable: true}.Saying(message.New("mcpServer.closing", "server", s.Name))
	}
	defer p.release(l)
	if failure := l.await(ctx); failure != nil {
		return none, failure
	}
	answer, err := within(t.attach(ctx), l, q)
	if err == nil {
		return answer, nil
	}
	if refusal := rpcError(err, t); refusal != nil {
		cause := message.New("mcpServer.refused", "server", s.Name, "words", s.quote(refusal.Message))
		return none, fault.New(cause, message.New("mcpServer.refusedCure"))
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		l.retired.Store(true)
	}
	return none, l.explain(ctx, err, t)
}

// within returns when ctx or the pool ends, even if q is stuck writing to a server that has stopped reading.
func within[T any](ctx context.Context, l *link, q question[T]) (none T, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	var (
		answer  T
		outcome = make(chan error, 1)
	)
	go func() {
		var err error
		answer, err = q(ctx, l.session)
		outcome <- err
	}()
	select {
	case err := <-outcome:
		return answer, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// acquire returns the link to use for s, perhaps still starting, or nil after Close.
func (p *Pool) acquire(s Server) *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil
	}
	l := p.links[s.Name]
	if l != nil && (l.retired.Load() || !l.server.equal(s)) {
		l.retired.Store(true)
		l.endIfUnused()
		l = nil
	}
	if l == nil {
		l = newLink(p.life, s)
		p.links[s.Name] = l
		p.running.Go(l.run)
	}
	l.users++
	return l
}

func (p *Pool) release(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users--
	l.endIfUnused()
}
