package browser

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

const (
	// maxTabs is how many looks go on at once. Further ones wait.
	maxTabs = 8
	// defaultTimeout bounds a look whose context has no deadline.
	defaultTimeout = 30 * time.Second
)

// timing holds the waits of a pool and its looks.
type timing struct {
	// idle is how long the browser is kept after its last look.
	idle time.Duration
	// hung is how long the browser may leave a command unanswered after a look, before it is ended.
	hung time.Duration
	// quiet is how long a page's text and its requests must rest for it to have settled.
	quiet time.Duration
	// restless is how long after loading a page's own timers are waited for. A page
	// that goes on changing after that may be signed in to, or give way to looks that wait.
	restless time.Duration
	// reserve says how much of the time that a look has is kept back, for reading a page that never settles.
	reserve func(left time.Duration) time.Duration
}

// Pool shares one browser among looks. It is safe for concurrent use.
type Pool struct {
	dir       string
	timing    timing
	newDialer func(allowHosts []string) web.DialFunc

	tabs *semaphore.Weighted
	// queued counts the looks that wait for a tab.
	queued atomic.Int32
	// running counts the browsers that are not gone yet.
	running sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	browsers map[string]*lease // by program
}

// lease is a browser, and the use that is made of it. Pool.mu guards it.
type lease struct {
	*process
	looks int
	// interrupted counts the looks that were under way when the browser was lost.
	interrupted int
	idle        *time.Timer
}

// NewPool returns a pool that keeps its browser's profile under dir, which several
// processes may share. It removes the profiles of those that have died, and starts nothing.
func NewPool(dir string) *Pool {
	sweep(dir)
	return &Pool{
		dir: dir,
		timing: timing{
			idle: time.Minute, hung: 5 * time.Second, quiet: 500 * time.Millisecond, restless: 4 * time.Second,
			reserve: func(left time.Duration) time.Duration { return min(maxReserve, left/4) },
		},
		newDialer: web.NewGuardedDialer,
		tabs:      semaphore.NewWeighted(maxTabs),
		browsers:  map[string]*lease{},
	}
}

// Close ends the browser, and waits until it and its profile are gone. Looks under way fail, as do later ones.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, b := range p.browsers {
		b.stop()
	}
	p.mu.Unlock()
	p.running.Wait()
}

// Look reads a page once it has settled, or as it stands just before ctx's deadline.
//
// Every error is a *fault.Error. The Page's cookies and sign-in flags are set beside
// any error, and the rest of it beside that of a status of 400 or more.
//
// If the browser is lost under several looks, there is no telling whose page did it,
// so each is tried once more on a new one, unless it had begun to sign in.
func (p *Pool) Look(ctx context.Context, r Request) (Page, error) {
	unread := Page{Cookies: r.Cookies}
	address, err := r.check()
	if err != nil {
		return unread, fault.Of(err)
	}
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultTimeout)
		defer cancel()
	}
	p.queued.Add(1)
	err = p.tabs.Acquire(ctx, 1)
	p.queued.Add(-1)
	if errors.Is(err, context.DeadlineExceeded) {
		return unread, fault.Error{Retryable: true, Err: err}.Saying(message.New("browser.busy", "max", maxTabs), message.New("browser.busyHint"))
	} else if err != nil {
		return unread, classify(address.Host, err)
	}
	defer p.tabs.Release(1)

	page, again, err := p.attempt(ctx, r, address)
	if again {
		page, _, err = p.attempt(ctx, r, address)
	}
	if err != nil {
		return page, classify(address.Host, err)
	}
	return page, nil
}

// attempt looks once. again says that the browser was lost, perhaps through no fault of this page.
func (p *Pool) attempt(ctx context.Context, r Request, address *url.URL) (page Page, again bool, err error) {
	b, err := p.acquire(r.Program)
	if err != nil {
		return Page{Cookies: r.Cookies}, false, err
	}
	l := &look{Request: r, address: address, timing: p.timing, crowded: func() bool { return p.queued.Load() > 0 }}
	page, err = l.run(ctx, b.process, p.newDialer(r.AllowHosts))
	lost := errors.Is(err, errLost)
	shared := p.release(b, lost)
	switch {
	case lost && !b.answered.Load():
		return page, false, cannotStart(r.Program, err)
	case errors.Is(err, context.DeadlineExceeded):
		go b.checkHealth(p.timing.hung)
	}
	return page, lost && !page.SignInTried && (shared || l.tab == nil), err
}

// acquire returns the running browser, or starts one.
func (p *Pool) acquire(program string) (*lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, context.Canceled
	}
	b := p.browsers[program]
	if b == nil || b.root.conn.isLost() {
		started, err := start(program, p.dir)
		if err != nil {
			return nil, err
		}
		p.running.Go(func() { <-started.gone })
		b = &lease{process: started}
		b.idle = time.AfterFunc(p.timing.idle, func() { p.endIfIdle(b) })
		p.browsers[program] = b
	}
	b.looks++
	return b, nil
}

// release ends a look's use of a browser. If that was lost, it reports whether other looks were using it too.
func (p *Pool) release(b *lease, lost bool) (shared bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lost {
		b.interrupted = max(b.interrupted, b.looks)
		p.retire(b)
	}
	b.looks--
	b.idle.Reset(p.timing.idle)
	return b.interrupted > 1
}

func (p *Pool) endIfIdle(b *lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.looks == 0 {
		p.retire(b)
	}
}

// retire ends a browser, so that the next look starts another. The caller holds p.mu.
func (p *Pool) retire(b *lease) {
	b.stop()
	if p.browsers[b.program] == b {
		delete(p.browsers, b.program)
	}
}

var errCrashed = errors.New("the tab crashed or was closed")

// classify puts a look's failure into words.
func classify(host string, err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	retryable := fault.Error{Retryable: true, Err: err}
	switch {
	case errors.Is(err, context.Canceled):
		return retryable.Saying(message.New("web.cancelled", "host", host))
	case errors.Is(err, context.DeadlineExceeded):
		return retryable.Saying(message.New("browser.timeout", "host", host), message.New("browser.timeoutHint"))
	case errors.Is(err, errLost):
		return retryable.Saying(message.New("browser.lost", "host", host), message.New("browser.memoryHint"))
	case errors.Is(err, errCrashed):
		return retryable.Saying(message.New("browser.crashed", "host", host), message.New("browser.memoryHint"))
	}
	return retryable.Saying(message.New("browser.cannotLoad", "host", host, "reason", err.Error()))
}
