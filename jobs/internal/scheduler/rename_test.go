package scheduler

import (
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/store"
)

func noon() time.Time { return time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC) }

func TestFindRenames(t *testing.T) {
	const (
		tea    = "payload = { kind = \"message\", text = \"Tea.\" }\n"
		cake   = "payload = { kind = \"message\", text = \"Cake.\" }\n"
		hourly = `schedule.every = "1h"`
		daily  = `schedule.every = "1d"`
	)
	type jobs = map[string]string
	for name, c := range map[string]struct {
		before, after jobs
		// goneFor is how long the earlier files have been gone.
		goneFor time.Duration
		want    []rename
	}{
		"the same text":           {before: jobs{"a": tea}, after: jobs{"b": tea}, want: []rename{{from: "a", to: "b"}}},
		"edited at the same time": {before: jobs{"a": tea + hourly}, after: jobs{"b": tea + daily}, want: []rename{{from: "a", to: "b"}}},
		"a little later":          {before: jobs{"a": tea}, after: jobs{"b": tea}, goneFor: renameWindow - time.Second, want: []rename{{from: "a", to: "b"}}},
		"too much later":          {before: jobs{"a": tea}, after: jobs{"b": tea}, goneFor: renameWindow},
		"a copy":                  {before: jobs{"a": tea}, after: jobs{"a": tea, "b": tea}},
		"another job":             {before: jobs{"a": tea}, after: jobs{"b": cake}},
		"like two others":         {before: jobs{"a": tea + hourly, "b": tea + daily}, after: jobs{"c": tea}},
		"the same before the alike": {
			before: jobs{"a": tea + hourly}, after: jobs{"b": tea + daily, "c": tea + hourly}, want: []rename{{from: "a", to: "c"}},
		},
		"two at once": {
			before: jobs{"a": tea, "b": cake}, after: jobs{"c": cake, "d": tea}, want: []rename{{from: "b", to: "c"}, {from: "a", to: "d"}},
		},
		"one that comes back is itself": {before: jobs{"a": tea, "b": tea}, after: jobs{"b": tea}, goneFor: time.Minute},
	} {
		states := map[string]store.JobState{}
		for _, job := range workspacetest.Snapshot(t, c.before).Jobs {
			state := store.JobState{Fingerprint: strings.Join(job.Identity(), "\n")}
			if c.goneFor > 0 {
				state.VanishedAt = noon().Add(-c.goneFor)
			}
			states[job.ID] = state
		}
		assert.Equal(t, name, findRenames(workspacetest.Snapshot(t, c.after), states, noon()), c.want)
	}
}
