package alert

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// Timers returns a waiting run for each wait that has ended. The event of one that an event began is the alert's key, as JSON.
func Timers(w *store.Tx, now time.Time) (runs []store.Run) {
	looking := map[string]bool{}
	for _, a := range w.WakingAlerts(now) {
		if until := w.Job(a.Job).PausedUntil; until.After(now) {
			a.Wake = until
			w.SaveAlert(a)
			continue
		}
		timer := store.WaitingRun(a.Job, record.ByTimer, now)
		if a.Event != "" {
			key, _ := json.Marshal(a.Key) // Any string can be encoded.
			timer.Event = string(key)
			runs = append(runs, timer)
		} else if !looking[a.Job] {
			looking[a.Job] = true
			runs = append(runs, timer)
		}
		a.Wake = time.Time{}
		w.SaveAlert(a)
	}
	return runs
}
