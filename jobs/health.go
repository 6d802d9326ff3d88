package jobs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// stallTime is how long the scheduler may go without a good pass and count as healthy.
const stallTime = 30 * time.Second

// write makes one attempt at a transaction. Stopping the server does not cut it short.
func (s *Server) write(ctx context.Context, change func(*store.Tx)) error {
	return s.watched(ctx, func() error { return s.db.Write(context.WithoutCancel(ctx), change) })
}

// watched makes a write, and tells the owner once if writes keep failing.
func (s *Server) watched(ctx context.Context, write func() error) error {
	began := time.Now()
	err := write()
	if errors.Is(err, store.ErrDeposed) {
		s.lose()
	} else if s.health.wrote(began, err) && ctx.Err() == nil && s.lost.Err() == nil {
		s.tellDirectly(ctx, "I cannot write to my database, so jobs and answers wait until I can: "+err.Error()+". Free some disk space, or close the program that holds the database.")
	}
	return err
}

// persist tries a transaction until it succeeds or the server stops, so that finished work is not paid for again.
// A commit whose answer is lost is tried again too, so change must find out whether it has been made.
func (s *Server) persist(ctx context.Context, change func(*store.Tx)) error {
	for {
		err := s.write(ctx, change)
		if err == nil || !pause(ctx) {
			return err
		}
	}
}

// pause waits a moment before a fault of the database is met again, and reports whether to go on.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

// tellDirectly goes around the outbox, which is in the database.
func (s *Server) tellDirectly(ctx context.Context, text string) {
	snapshot := s.Snapshot()
	s.log.Error(text)
	channel, err := s.host.Messenger.Resolve(ctx, snapshot.Settings.FirstOwner())
	if err == nil {
		_, err = s.host.Messenger.Send(ctx, post.Message{Key: "database", Channel: channel, Text: snapshot.Env.Hide(text)})
	}
	if err != nil {
		s.log.Error("the owner could not be told", "error", err)
	}
}

// Health returns what keeps the server from working, or nil.
func (s *Server) Health() error {
	if s.lost.Err() != nil {
		return store.ErrDeposed
	}
	return s.health.check()
}

// health is when the scheduler last made a good pass, and since when the database has refused writes.
type health struct {
	mu                sync.Mutex
	goodPass, refused time.Time
	problem           error
	told              bool
}

func (h *health) passed(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.problem = err; err == nil {
		h.goodPass = time.Now()
	}
}

// wrote notes how a write went, and reports true, once, when writes have failed for long enough to tell the owner.
func (h *health) wrote(began time.Time, err error) (tell bool) {
	const patience = 5 * time.Second
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.refused, h.told = time.Time{}, false
		return false
	}
	h.refused = cmp.Or(h.refused, began)
	tell = !h.told && time.Since(h.refused) > patience
	h.told = h.told || tell
	return tell
}

func (h *health) check() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.told:
		return errors.New("the database refuses writes")
	case time.Since(h.goodPass) > stallTime:
		return errors.Join(errors.New("the scheduler has stalled"), h.problem)
	}
	return nil
}
