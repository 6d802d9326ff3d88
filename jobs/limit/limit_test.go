package limit

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAFullKeyHoldsUpOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Group
		leave, _ := g.Enter(t.Context(), "slow", 1)
		entered := make(chan int, 3)
		for i := range 3 {
			go func() {
				leave, _ := g.Enter(t.Context(), "slow", 1)
				entered <- i
				leave()
			}()
			synctest.Wait()
		}
		leaveOther, err := g.Enter(t.Context(), "other", 1)
		if err != nil || len(entered) > 0 {
			t.Fatalf("another key got %v, and %d passed the full one", err, len(entered))
		}
		leaveOther()
		leave()
		for want := range 3 {
			if got := <-entered; got != want {
				t.Errorf("number %d came in as number %d", got, want)
			}
		}
		synctest.Wait()
		if len(g.lines) > 0 {
			t.Errorf("idle keys are kept: %v", g.lines)
		}
	})
}

func TestOneWhoGivesUpTakesNoPlace(t *testing.T) {
	var g Group
	leave, _ := g.Enter(t.Context(), "key", 1)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := g.Enter(ended, "key", 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	leave()
	if len(g.lines) > 0 {
		t.Errorf("a place is still taken: %+v", g.lines["key"])
	}
}
