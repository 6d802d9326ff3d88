package store_test

import (
	"errors"
	"testing"

	"github.com/vigil/vigil/jobs/store"
)

func TestOneProcessLeads(t *testing.T) {
	s := newSite(t)
	first := s.open(t)
	lead := takeLead(t, first)
	second := s.open(t)
	if _, err := second.TakeLead(t.Context()); !errors.Is(err, store.ErrTaken) {
		t.Fatalf("a second lead returned %v", err)
	}
	write(t, first, increment)
	write(t, second, increment) // as the shell does
	equal(t, "shared", second.Shared(), s.url != "")

	lead.Release()
	takeLead(t, second)
	write(t, second, increment)
	equal(t, "count", count(t, second), 3)
}

func TestDeposedLeaderCommitsNothing(t *testing.T) {
	s := newSite(t)
	if s.url == "" {
		t.Skip("only on PostgreSQL can the lead be lost")
	}
	first, second := s.open(t), s.open(t)
	lead := takeLead(t, first)
	write(t, first, increment)

	_, err := s.raw(t).ExecContext(t.Context(), `SELECT pg_terminate_backend(pid, 20000) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	must(t, err)
	successor := takeLead(t, second)
	if err := first.Write(t.Context(), increment); !errors.Is(err, store.ErrDeposed) {
		t.Errorf("the deposed leader's write returned %v", err)
	}
	equal(t, "count", count(t, first), 1)
	receive(t, lead.Lost)

	successor.Release()
	takeLead(t, first)
	write(t, first, increment)
}
