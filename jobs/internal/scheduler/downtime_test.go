package scheduler

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestDowntimeCountsTowardsNoAlertsWait(t *testing.T) {
	snapshot := workspacetest.Snapshot(t, map[string]string{"site": `when = "true"
payload = { kind = "message", text = "It is down." }
alert.for = "2h"`})
	for name, c := range map[string]struct {
		ran, down time.Duration
		crashes   bool

		excused time.Duration
		notices int
	}{
		"a quick restart":               {ran: 30 * time.Second, down: time.Minute, excused: time.Minute},
		"a long stop is told":           {ran: 30 * time.Second, down: time.Hour, excused: time.Hour, notices: 1},
		"a crash, since a sign of life": {ran: 30 * time.Second, down: time.Minute, crashes: true, excused: 90 * time.Second},
		"a long run is no part of that": {ran: time.Hour, down: time.Minute, crashes: true, excused: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			db := storetest.Open(t)
			start := func() *Timetable { return &Timetable{Writer: &store.Writer{DB: db}, Lanes: &Lanes{}} }
			pass := func(timetable *Timetable, after time.Duration) {
				_, err := timetable.Follow(t.Context(), snapshot, noon().Add(after))
				assert.NoError(t, err)
			}
			first := start()
			pass(first, 0)
			assert.NoError(t, db.Write(t.Context(), func(w *store.Tx) { w.SaveAlert(store.Alert{Job: "site", State: store.AlertPending, Since: noon()}) }))
			pass(first, c.ran)
			if !c.crashes {
				assert.NoError(t, first.Leave(t.Context(), noon().Add(c.ran)))
			}
			pass(start(), c.ran+c.down)
			assert.NoError(t, db.Read(t.Context(), func(r *store.Reader) {
				assert.Equal(t, "the time that is excused", r.Alerts()[0].Since.Sub(noon()), c.excused)
				assert.Equal(t, "the notices", r.Outbox().Waiting, c.notices)
			}))
		})
	}
}
