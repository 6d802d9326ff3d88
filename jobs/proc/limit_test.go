package proc

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vigil/vigil/jobs/fault"
)

func TestACommandWaitsForItsTurnUntilItsContextEnds(t *testing.T) {
	command := Command{Argv: []string{"true"}}
	synctest.Test(t, func(t *testing.T) {
		leave, _ := running.Enter(t.Context(), "", 1)
		defer leave()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := runAmong(ctx, command, 1)
		if failure := fault.Of(err); !errors.Is(err, context.DeadlineExceeded) || !failure.Retryable || failure.Ambiguous {
			t.Errorf("got %#v, want a failure that is safe to retry", err)
		}
	})
	for range 2 { // Each gives its turn back.
		if _, err := runAmong(t.Context(), command, 1); err != nil {
			t.Error(err)
		}
	}
}
