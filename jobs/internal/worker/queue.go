package worker

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	// surveyEvery is how soon a dead worker, or an answer whose notification was lost, is noticed.
	surveyEvery = 500 * time.Millisecond
	// largestBatch bounds the orders that are inserted together.
	largestBatch = 100
)

// queue is the asking side's connection to River.
type queue struct {
	pool    *pgxpool.Pool
	river   *river.Client[pgx.Tx]
	session *session
	inserts chan *ticket
	// busy has a value once there may be something to survey.
	busy     chan struct{}
	end      context.CancelFunc
	routines sync.WaitGroup

	mu      sync.Mutex
	issued  int64
	tickets map[int64]*ticket
	// strays says that an order may be in the database though its ticket is gone.
	strays bool
	// workers are those of the latest survey.
	workers []Presence
}

// ticket is one order that waits for its answer.
type ticket struct {
	order    order
	name     string
	deadline time.Time
	// inserted gets the result of the insert. Without an error, riverID is set by then, under the queue's lock.
	inserted chan error
	riverID  int64
	// surveyed says that a survey has seen the order, and claimed is how the latest found it.
	surveyed, claimed bool
	// ready has a value once there is an answer, or will be none.
	ready chan struct{}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func openQueue(ctx context.Context, url string) (*queue, error) {
	pool, err := newPool(url)
	if err != nil {
		return nil, err
	}
	q := &queue{pool: pool, inserts: make(chan *ticket, largestBatch), busy: make(chan struct{}, 1), tickets: map[int64]*ticket{}}
	q.river, err = river.NewClient(riverpgxv5.New(pool), &river.Config{FetchCooldown: fetchCooldown, MaxAttempts: 1, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		q.session, err = openSession(ctx, pool, "vigil", q.answered)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	_ = sweep(ctx, pool) // Workers sweep too, and start nothing that is left.
	ctx, q.end = context.WithCancel(context.WithoutCancel(ctx))
	q.routines.Go(func() { q.insertAll(ctx) })
	q.routines.Go(func() { q.watch(ctx) })
	return q, nil
}

// close must not be called while an exchange goes on.
func (q *queue) close() {
	q.end()
	q.routines.Wait()
	q.session.close()
	q.pool.Close()
}

// exchange inserts an order for the workers of this name, and deletes it once it is answered,
// its worker is dead, ctx has ended, or keepWaiting, which is asked now and then, says no.
// Work that is still in hand then is cancelled. With an error, the order's fate is unknown.
// ctx must have a deadline.
func (q *queue) exchange(ctx context.Context, name string, o order, keepWaiting func(workers []Presence, claimed bool) bool) (answer, error) {
	deadline, _ := ctx.Deadline()
	t := q.issue(name, o, deadline)
	q.inserts <- t
	err := <-t.inserted
	var a answer
	if err == nil {
		ready := q.await(ctx, t, keepWaiting)
		a, err = q.collect(context.WithoutCancel(ctx), t, !ready)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.tickets, t.order.Ticket)
	q.strays = q.strays || err != nil
	return a, err
}

func (q *queue) issue(name string, o order, deadline time.Time) *ticket {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.issued++
	o.Asker, o.Ticket = q.session.id, q.issued
	t := &ticket{order: o, name: name, deadline: deadline, inserted: make(chan error, 1), ready: make(chan struct{}, 1)}
	q.tickets[o.Ticket] = t
	signal(q.busy)
	return t
}

// insertAll inserts the orders that have come, together. River does not tell workers of an
// insert within fetchCooldown of the one before, so it leaves that much time between two.
func (q *queue) insertAll(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-q.inserts:
			batch := []*ticket{first}
			for len(q.inserts) > 0 && len(batch) < largestBatch {
				batch = append(batch, <-q.inserts)
			}
			q.insert(ctx, batch)
			time.Sleep(fetchCooldown)
		}
	}
}

func (q *queue) insert(ctx context.Context, batch []*ticket) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	params := make([]river.InsertManyParams, len(batch))
	for i, t := range batch {
		t.order.Timeout = time.Until(t.deadline)
		params[i] = river.InsertManyParams{Args: t.order, InsertOpts: &river.InsertOpts{Queue: queueOf(t.name)}}
	}
	results, err := q.river.InsertMany(ctx, params)
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, t := range batch {
		if err == nil {
			t.riverID = results[i].Job.ID
		}
		t.inserted <- err
	}
}

// answered takes a worker's notification, which is a ticket's number.
func (q *queue) answered(payload string) {
	number, _ := strconv.ParseInt(payload, 10, 64) // No ticket is 0.
	q.mu.Lock()
	defer q.mu.Unlock()
	if t := q.tickets[number]; t != nil {
		signal(t.ready)
	}
}

// await reports whether the ticket became ready.
func (q *queue) await(ctx context.Context, t *ticket, keepWaiting func([]Presence, bool) bool) bool {
	ticker := time.NewTicker(surveyEvery)
	defer ticker.Stop()
	for {
		select {
		case <-t.ready:
			return true
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		q.mu.Lock()
		workers, surveyed, claimed := q.workers, t.surveyed, t.claimed
		q.mu.Unlock()
		if surveyed && !keepWaiting(workers, claimed) {
			return false
		}
	}
}

// collect deletes an order, and returns what has come of it. A worker that has claimed it, and not yet started, will not.
func (q *queue) collect(ctx context.Context, t *ticket, cancelFirst bool) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if cancelFirst {
		if _, err := q.river.JobCancel(ctx, t.riverID); err != nil && !errors.Is(err, river.ErrNotFound) {
			return answer{}, err
		}
	}
	var claimed bool
	var output *answer
	// River's own JobDelete refuses a job that is running, as a dead worker's is for good.
	err := q.pool.QueryRow(ctx, `DELETE FROM river_job WHERE id = $1 RETURNING attempt > 0, metadata->'output'`, t.riverID).Scan(&claimed, &output)
	switch {
	case errors.Is(err, pgx.ErrNoRows): // It was swept while the session was broken.
		return answer{Outcome: lost}, nil
	case err != nil:
		return answer{}, err
	case output != nil:
		return *output, nil
	case claimed:
		return answer{Outcome: lost}, nil
	}
	return answer{Outcome: unclaimed}, nil
}

// watch surveys the orders for as long as there are any.
func (q *queue) watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.busy:
		}
		if !pause(ctx, surveyEvery/2) {
			return
		}
		err := q.survey(ctx)
		q.mu.Lock()
		if err != nil || len(q.tickets) > 0 || q.strays {
			signal(q.busy)
		}
		q.mu.Unlock()
		pause(ctx, surveyEvery/2)
	}
}

// survey notes the workers, and makes ready each ticket whose order is answered, gone, or in a dead worker's hands.
func (q *queue) survey(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := q.deleteStrays(ctx); err != nil {
		return err
	}
	inserted := map[int64]*ticket{}
	q.mu.Lock()
	for _, t := range q.tickets {
		if t.riverID != 0 {
			inserted[t.riverID] = t
		}
	}
	q.mu.Unlock()
	workers, err := present(ctx, q.pool)
	if err != nil {
		return err
	}

	// open has the orders that may yet be answered, and whether each is claimed.
	open := map[int64]bool{}
	var id int64
	var claimed bool
	rows, _ := q.pool.Query(ctx, `
		SELECT id, attempt > 0 FROM river_job
		WHERE id = ANY($1) AND finalized_at IS NULL AND NOT metadata ? 'output' AND (attempt = 0 OR NOT `+isGone(`attempted_by[1]`)+`)`,
		slices.Collect(maps.Keys(inserted))) // The rows carry the error.
	_, err = pgx.ForEachRow(rows, []any{&id, &claimed}, func() error {
		open[id] = claimed
		return nil
	})
	if err != nil {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers = workers
	for id, t := range inserted {
		claimed, isOpen := open[id]
		t.surveyed, t.claimed = true, claimed || !isOpen
		if !isOpen {
			signal(t.ready)
		}
	}
	return nil
}

// deleteStrays deletes the orders that a failed insert or collect may have left, so that none starts after its run has ended.
func (q *queue) deleteStrays(ctx context.Context) error {
	q.mu.Lock()
	strays, issued, held := q.strays, q.issued, slices.AppendSeq([]int64{}, maps.Keys(q.tickets))
	q.strays = false
	q.mu.Unlock()
	if !strays {
		return nil
	}
	_, err := q.pool.Exec(ctx, `
		DELETE FROM river_job WHERE kind = 'order' AND args->>'asker' = $1
			AND (args->>'ticket')::bigint <= $2 AND (args->>'ticket')::bigint <> ALL($3)`, q.session.id.String(), issued, held)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.strays = q.strays || err != nil
	return err
}

// latestWorkers returns the workers of the latest survey.
func (q *queue) latestWorkers() []Presence {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.workers
}
