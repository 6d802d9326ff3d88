package alert

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestEachWaitThatHasEndedStartsOneRun(t *testing.T) {
	assert.NoError(t, storetest.Open(t).Write(t.Context(), func(w *store.Tx) {
		wait := func(job, key, event string, length time.Duration) {
			w.SaveAlert(store.Alert{Job: job, Key: key, State: store.AlertPending, Wake: noon().Add(length), AlertDetails: store.AlertDetails{Event: event}})
		}
		wait("hook", "a", "{}", 0)
		wait("hook", "b", "{}", 0)
		wait("hook", "c", "{}", time.Minute)
		wait("look", "d", "", 0)
		wait("look", "e", "", 0)
		wait("paused", "f", "{}", 0)
		w.Pause("paused", noon().Add(time.Hour), "")
		for _, c := range []struct {
			after time.Duration
			want  []string
		}{
			{0, []string{`hook"a"`, `hook"b"`, "look"}},
			{0, nil},
			{time.Minute, []string{`hook"c"`}},
			{time.Hour, []string{`paused"f"`}},
		} {
			var got []string
			for _, timer := range Timers(w, noon().Add(c.after)) {
				got = append(got, timer.Job+timer.Event)
			}
			assert.Equal(t, "the runs after "+c.after.String(), got, c.want)
		}
	}))
}
