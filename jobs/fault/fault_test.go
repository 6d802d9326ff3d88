package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

func TestFlattenKeepsTheClassAndAllOfTheWords(t *testing.T) {
	busy := fault.Error{Retryable: true}.Saying(message.Quote("it is busy"), message.Quote("wait"))
	for name, test := range map[string]struct {
		err       error
		words     string
		retryable bool
	}{
		"unclassified": {errors.New("it broke"), "it broke", false},
		"classified":   {busy, "it is busy: wait", true},
		"wrapped":      {fmt.Errorf("the feed: %w", busy), "the feed: it is busy: wait", true},
	} {
		flat := fault.Flatten(test.err)
		assert.Equal(t, name+": words", flat.Error(), test.words)
		assert.Equal(t, name+": retryable", flat.Retryable, test.retryable)
		assert.Equal(t, name+": wraps", errors.Is(flat, test.err), true)
	}
	assert.NoError(t, fault.Flatten(nil).AsError())
}

func TestRetryableStatus(t *testing.T) {
	for status, want := range map[int]bool{401: false, 404: false, 408: true, 429: true, 500: true, 503: true} {
		assert.Equal(t, fmt.Sprint(status), fault.RetryableStatus(status), want)
	}
}
