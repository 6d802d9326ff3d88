package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// A refused order is placed again after a backoff that doubles, since another worker may take it, or git bring the change.
	firstBackoff, longestBackoff = 20 * time.Millisecond, time.Second
	// maxLosses keeps a read that brings its worker down from doing so to all of them, again and again.
	maxLosses = 5
)

// Client has workers carry out reads and commands. It connects at the first, and is safe for concurrent use.
type Client struct {
	url string

	mu    sync.Mutex
	queue *queue
}

// NewClient returns a client for the PostgreSQL database at url. With no url, all that is asked of it fails, and says why.
func NewClient(url string) *Client { return &Client{url: url} }

// Close must not be called while anything is being asked.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queue != nil {
		c.queue.close()
		c.queue = nil
	}
}

func (c *Client) connect(ctx context.Context) (*queue, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.queue == nil {
		c.queue, err = openQueue(ctx, c.url)
	}
	return c.queue, err
}

// Workers returns the workers that are connected, by name. It starts nothing of River.
func (c *Client) Workers(ctx context.Context) ([]Presence, error) {
	if c.url == "" {
		return nil, nil
	}
	pool, err := newPool(c.url)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	return present(ctx, pool)
}

// Read has a worker look at a source. If that worker dies, another looks.
func (c *Client) Read(ctx context.Context, r run.RemoteRead) source.Look {
	o := orderFor(r.Job, readSource)
	o.Source, o.State, o.Now, o.Zone, o.Day = r.Source.Name, r.State.Encode(), r.Now, r.Now.Location().String(), r.Source.Day()
	a, err := c.ask(ctx, r.Job, o, r.Timeout)
	var look source.Look
	if err = cmp.Or(err, a.failure()); err == nil {
		err = unpack(a.Product, &look)
	}
	if err != nil {
		return source.Look{At: r.Now}.Failing(err)
	}
	return look
}

// Exec has a worker run a job's command, at most once. Only the output's Stdout is set.
func (c *Client) Exec(ctx context.Context, job *workspace.Job) (proc.Output, error) {
	a, err := c.ask(ctx, job, orderFor(job, runCommand), job.Spec.Timeout.Std())
	if err != nil {
		return proc.Output{}, err
	}
	return proc.Output{Stdout: string(a.Product)}, a.failure()
}

// Check has a worker say why a job's command could not start there.
func (c *Client) Check(ctx context.Context, job *workspace.Job) error {
	a, err := c.ask(ctx, job, orderFor(job, checkCommand), run.DryRunTimeout)
	if err != nil {
		return err
	}
	return a.failure()
}

// ask places an order until a worker has done it. It gives up when ctx ends, after the job's
// timeout, or once there has been no worker that could do it for as long as timeout.
func (c *Client) ask(ctx context.Context, job *workspace.Job, o order, timeout time.Duration) (answer, error) {
	name := job.Spec.RunsOn
	if c.url == "" {
		return answer{}, c.Absent(name)
	}
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	q, err := c.connect(ctx)
	if err != nil {
		return answer{}, queueFault(err)
	}

	w := waiting{job: job, timeout: timeout, hopeful: time.Now()}
	backoff, losses := firstBackoff, 0
	for ctx.Err() == nil && !w.isHopeless() {
		a, err := q.exchange(ctx, name, o, w.goesOn)
		switch {
		case err != nil && o.Action == runCommand:
			return answer{}, fault.Error{Ambiguous: true, Err: run.ErrWorkerLost}.Saying(message.New("worker.queueFailed", "error", err), message.New("worker.lostCure"))
		case err != nil:
			return answer{}, queueFault(err)
		case a.Outcome == done:
			return a, nil
		case a.Outcome == lost && ctx.Err() != nil:
			return answer{}, fault.Error{Ambiguous: true, Err: ctx.Err()}.Saying(message.New("worker.unfinished", "name", name))
		case a.Outcome == lost && o.Action == runCommand:
			return answer{}, fault.Error{Ambiguous: true, Err: run.ErrWorkerLost}.Saying(message.New("worker.lost", "name", name), message.New("worker.lostCure"))
		case a.Outcome == lost:
			losses++
			if losses == maxLosses {
				return answer{}, fault.New(message.New("worker.lostOften", "name", name), message.New("worker.lostOftenCure"))
			}
			w.hopeful = time.Now()
		case a.Outcome == differs || a.Outcome == declined:
			if a.Outcome == differs && !slices.Contains(w.differing, a.Worker) {
				w.differing = append(w.differing, a.Worker)
			}
			pause(ctx, backoff)
			backoff = min(2*backoff, longestBackoff)
			w.goesOn(q.latestWorkers(), false)
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return answer{}, ctx.Err()
	}
	return answer{}, c.whyNot(context.WithoutCancel(ctx), q, &w)
}

// waiting is what is known of the workers while an order waits for one.
type waiting struct {
	job     *workspace.Job
	timeout time.Duration
	// hopeful is when there last was a worker that might do it.
	hopeful time.Time
	// differing are the workers that have refused it for their copy.
	differing []sessionID
}

func (w *waiting) isHopeless() bool { return time.Since(w.hopeful) >= w.timeout }

func (w *waiting) mightDoIt(p Presence) bool {
	return p.Name == w.job.Spec.RunsOn && !slices.Contains(w.differing, p.id)
}

// goesOn takes in a survey, and reports whether to wait further.
func (w *waiting) goesOn(workers []Presence, claimed bool) bool {
	if claimed || slices.ContainsFunc(workers, w.mightDoIt) {
		w.hopeful = time.Now()
	}
	return !w.isHopeless()
}

// whyNot says why no worker has started the order.
func (c *Client) whyNot(ctx context.Context, q *queue, w *waiting) error {
	name := w.job.Spec.RunsOn
	if len(w.differing) > 0 {
		return notStarted(message.New("worker.differs", "name", name, "path", w.job.Path), message.New("worker.differsCure"))
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	workers, err := present(ctx, q.pool)
	switch {
	case err != nil:
		return queueFault(err)
	case slices.ContainsFunc(workers, w.mightDoIt):
		return notStarted(message.New("worker.busy", "name", name), message.New("worker.busyCure"))
	}
	return c.Absent(name)
}

// Absent returns the fault that no worker of this name is running.
func (c *Client) Absent(name string) error {
	if c.url == "" {
		return notStarted(message.New("worker.needsPostgres"), message.New("worker.needsPostgresCure", "name", workspace.DatabaseURLVar))
	}
	return notStarted(message.New("worker.absent", "name", name), message.New("worker.absentCure", "name", name))
}

// notStarted is not Retryable, since a run that was tried again could start long after its timeout.
func notStarted(cause, hint message.Message) error {
	return fault.Error{Shared: true, Err: run.ErrNotStarted}.Saying(cause, hint)
}

func queueFault(err error) error {
	return fault.Error{Retryable: true, Err: err}.Saying(message.New("worker.queueFailed", "error", err))
}
