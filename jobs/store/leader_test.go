package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/store"
)

func TestOneProcessLeads(t *testing.T) {
	s := newSite(t)
	first := s.open(t)
	lock := lockLeader(t, first)
	second := s.open(t)
	if _, err := second.LockLeader(t.Context()); !errors.Is(err, store.ErrTaken) {
		t.Fatalf("a second lead returned %v", err)
	}
	write(t, first, increment)
	write(t, second, increment) // as the shell does
	equal(t, "shared", second.Shared(), s.url != "")

	lock.Release()
	lockLeader(t, second)
	write(t, second, increment)
	equal(t, "count", count(t, second), 3)
}

func TestDeposedLeaderCommitsNothing(t *testing.T) {
	s := newSite(t)
	if s.url == "" {
		t.Skip("only on PostgreSQL can the lead be lost")
	}
	first, second := s.open(t), s.open(t)
	lock := lockLeader(t, first)
	write(t, first, increment)

	_, err := s.raw(t).ExecContext(t.Context(), `SELECT pg_terminate_backend(pid, 20000) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	assert.NoError(t, err)
	successor := lockLeader(t, second)
	if err := first.Write(t.Context(), increment); !errors.Is(err, store.ErrNotLeader) {
		t.Errorf("the deposed leader's write returned %v", err)
	}
	equal(t, "count", count(t, first), 1)
	receive(t, lock.Lost)

	successor.Release()
	lockLeader(t, first)
	write(t, first, increment)
}

// receive fails well before the queue's own polling would hide a lost wake-up.
func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(20 * time.Second):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}
