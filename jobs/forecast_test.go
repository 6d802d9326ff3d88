package jobs_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// compareForecast lives through so many days in steps of six hours, and holds each job to what was forecast.
// likelyWithin is the factor by which a likely cost may be off.
func (w *world) compareForecast(days int, likelyWithin float64, eachStep func()) []jobs.Forecast {
	w.t.Helper()
	snapshot, from := w.engine.Snapshot(), w.now()
	forecasts, err := w.engine.Forecast(w.ctx, snapshot, snapshot.Jobs, time.Duration(days)*day)
	w.must(err)
	for range 4 * days {
		eachStep()
		w.advance(6 * time.Hour)
	}
	for _, f := range forecasts {
		runs, spent := 0, record.Usage{}
		for _, run := range w.records(f.Job) {
			if run.StartedAt.After(from) {
				runs, spent = runs+1, spent.Plus(run.Usage)
			}
		}
		near := func(likely, actual float64) bool {
			return likely <= actual*likelyWithin && actual <= likely*likelyWithin
		}
		if runs != f.Runs || spent.Tokens() > f.Max.Tokens() || spent.KnownUSD() > f.Max.KnownUSD() ||
			!near(float64(f.Likely.Tokens()), float64(spent.Tokens())) || !near(f.Likely.KnownUSD(), spent.KnownUSD()) {
			w.t.Errorf("%s had %d runs for %d tokens and $%g; forecast were %d, likely %d and $%g, at most %d and $%g", f.Job,
				runs, spent.Tokens(), spent.KnownUSD(), f.Runs, f.Likely.Tokens(), f.Likely.KnownUSD(), f.Max.Tokens(), f.Max.KnownUSD())
		}
	}
	return forecasts
}

func TestAForecastMatchesAMonthOfRuns(t *testing.T) {
	assert.Long(t)
	w := newWorld(t)
	w.job("weekdays", `schedule.cron = "0 23 * * 1-5"`, asks)
	w.job("gated", `model = "cheap"`, `when = "site.changed"`, `schedule.cron = "0 11,23 * * *"`, reads, asks)
	w.job("weekly", `schedule = { every = "1w", anchor = "2027-01-06 05:00" }`, says)
	w.job("follower", `after = "weekly"`, says)
	w.job("off", `enabled = false`, hourly, asks)
	w.answer(strings.Repeat("It rains. ", 50))
	w.nanos.Add(int64(time.Minute))
	w.start()
	step := 0
	changeEveryOtherDay := func() {
		step++
		w.site.serve(http.StatusOK, fmt.Sprint("edition ", step/8, strings.Repeat(" word", 100)))
	}
	for range 4 * 14 {
		changeEveryOtherDay()
		w.advance(6 * time.Hour)
	}
	w.compareForecast(30, 1.2, changeEveryOtherDay)
}

func TestAForecastWithNoHistoryRestsOnThePrompt(t *testing.T) {
	w := newWorld(t)
	w.job("daily", `schedule.cron = "0 23 * * *"`, asks)
	w.answer(strings.Repeat("It rains. ", 50))
	w.nanos.Add(int64(time.Minute))
	w.start()
	if f := w.compareForecast(3, 1.5, func() {})[0]; f.Runs != 3 || f.Basis != jobs.ByPrompt {
		t.Errorf("the forecast is %+v", f)
	}
}

func TestTheGreatestCostCoversRunsThatFillEveryCap(t *testing.T) {
	w := newWorld(t)
	const daily, small = `schedule.cron = "0 23 * * *"`, `maxOutputTokens = 500`
	flood := strings.Repeat("word ", 20_000)
	w.job("plain", small, daily, reads, `payload = { kind = "agentTurn", message = "See {{ site.text }}" }`)
	w.job("tools", small, `maxSteps = 3`, daily, `payload = { kind = "agentTurn", message = "Go.", tools = ["readFile"] }`)
	w.job("capped", daily, asks, `budget.dailyTokens = 1000`)
	w.write("notes/long.md", flood)
	w.site.serve(http.StatusOK, flood)
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		if len(c.Tools) > 0 {
			return llmtest.Use("readFile", map[string]string{"path": "long.md"})
		}
		return llmtest.Say(flood)
	})
	w.nanos.Add(int64(time.Minute))
	w.start()
	if capped := w.compareForecast(2, 100, func() {})[0]; capped.MaxPerDay.Tokens() != 1000 {
		t.Errorf("a job with a budget of 1000 tokens is %+v", capped)
	}
}

func TestAForecastLeavesOutAPause(t *testing.T) {
	w := newWorld(t)
	w.job("daily", `schedule.cron = "0 23 * * *"`, asks)
	w.start()
	w.change(func(tx *store.Tx) { tx.Pause("daily", w.now().Add(10*day), "") })
	snapshot := w.engine.Snapshot()
	forecasts, err := w.engine.Forecast(w.ctx, snapshot, snapshot.Jobs, 30*day)
	if w.must(err); forecasts[0].Runs != 20 {
		t.Errorf("it counts %d runs", forecasts[0].Runs)
	}
}

func (w *world) forecast(id string) jobs.Forecast {
	w.t.Helper()
	forecasts, err := w.engine.Forecast(w.ctx, w.engine.Snapshot(), []*workspace.Job{w.find(id)}, 30*day)
	w.must(err)
	return forecasts[0]
}

func TestALikelyCostStaysWithinTheBudgets(t *testing.T) {
	w := newWorld(t)
	w.job("dollars", `schedule.every = "5m"`, asks, `budget.dailyUSD = 0.01`)
	w.job("tokens", `schedule.every = "5m"`, asks, `budget.dailyTokens = 1000`)
	w.start()
	if usd := w.forecast("dollars").Likely.KnownUSD(); usd < 0.29 || usd > 0.3 {
		t.Errorf("30 days of a cent are likely to cost $%g", usd)
	}
	if tokens := w.forecast("tokens").Likely.Tokens(); tokens < 29_990 || tokens > 30_000 {
		t.Errorf("30 days of 1000 tokens are likely to take %d", tokens)
	}
}

func TestEventsThatWaitCostNoMoreThanTheBeatsThatTakeThemUp(t *testing.T) {
	w := newWorld(t)
	const event = `wakeMode = "next-heartbeat"` + "\n" + `payload = { kind = "systemEvent", text = "Look." }`
	w.job("beat", hourly, `payload.kind = "heartbeat"`)
	w.job("hourly", hourly, event)
	w.job("often", `schedule.every = "5m"`, event)
	w.start()
	seldom, often := w.forecast("hourly"), w.forecast("often")
	if often.Runs < 11*seldom.Runs || often.Likely.Tokens() == 0 || often.Likely.Tokens() != seldom.Likely.Tokens() {
		t.Errorf("an event at each beat is %+v, and twelve are %+v", seldom, often)
	}
}
