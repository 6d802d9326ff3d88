package meter

import (
	"slices"
	"sync"

	"github.com/vigil/vigil/jobs/store"
)

// inFlight is the reservations that this process has made and not yet settled. It is changed
// from within the database's changes, which run one at a time, so it agrees with what they read.
// Its lock is never held while anything is waited for.
type inFlight struct {
	mu   sync.Mutex
	held map[*reservation]struct{}
	// settled, if not nil, is closed when a reservation is next removed.
	settled chan struct{}
}

func (f *inFlight) add(r *reservation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held == nil {
		f.held = map[*reservation]struct{}{}
	}
	f.held[r] = struct{}{}
}

// remove does nothing if the reservation is not there.
func (f *inFlight) remove(r *reservation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, held := f.held[r]; !held {
		return
	}
	delete(f.held, r)
	if f.settled != nil {
		close(f.settled)
		f.settled = nil
	}
}

// holds is what the calls in flight hold of one ledger.
type holds struct {
	// own is the part of all that is held by one provider's calls.
	all, own store.Charge
	// settled is closed when any call in flight is settled.
	settled <-chan struct{}
}

// on takes a time that the providers' bounds limit, however many calls wait.
func (f *inFlight) on(l ledger, provider string) holds {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.settled == nil {
		f.settled = make(chan struct{})
	}
	h := holds{settled: f.settled}
	for r := range f.held {
		if !slices.Contains(r.ledgers, l) {
			continue
		}
		h.all = h.all.Plus(r.charge, 1)
		if r.provider == provider {
			h.own = h.own.Plus(r.charge, 1)
		}
	}
	return h
}
