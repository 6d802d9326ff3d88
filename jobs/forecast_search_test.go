package jobs_test

import (
	"testing"

	"github.com/vigil/vigil/jobs"
)

func TestAForecastCountsHostedSearches(t *testing.T) {
	w := newWorld(t)
	w.job("watch", `when = "len(s.new) > 0"`, `schedule.cron = "0 23 * * *"`, `sources.s = { kind = "search", query = "kettles" }`, says)
	w.start()
	snapshot := w.engine.Snapshot()
	forecasts, err := w.engine.Forecast(w.ctx, snapshot, snapshot.Jobs, 10*day)
	w.must(err)
	const feesOfTenSearches = 0.10
	f := forecasts[0]
	if f.Basis == jobs.Free || f.Likely.KnownUSD() <= feesOfTenSearches || f.Max.KnownUSD() <= f.Likely.KnownUSD() {
		t.Errorf("%d runs are forecast by %v, likely at $%g and at most $%g", f.Runs, f.Basis, f.Likely.KnownUSD(), f.Max.KnownUSD())
	}
}
