package jobs_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// total adds up the daily totals of one job or, with no id, of all work.
func (w *world) total(id string) (sum record.Tally) {
	w.t.Helper()
	w.read(func(r *store.Reader) {
		for _, tally := range r.Tallies("2000-01-01") {
			if id == "" || tally.Job == id {
				sum = sum.Plus(tally)
			}
		}
	})
	return sum
}

// fillEveryCap has the model write as much as it may.
func (w *world) fillEveryCap() { w.answer(strings.Repeat("word ", 5000)) }

func TestBudgetsHoldWhenManyJobsStartTogether(t *testing.T) {
	for _, c := range []struct {
		key   string
		limit float64
		spent func(record.Tally) float64
	}{
		{"dailyTokens", 5000, func(t record.Tally) float64 { return float64(t.Tokens()) }},
		{"dailyUSD", 0.05, func(t record.Tally) float64 { return t.KnownUSD() }},
	} {
		t.Run(c.key, func(t *testing.T) {
			w := newWorld(t, fmt.Sprintf("budget.%s = %g", c.key, c.limit))
			for i := range 20 {
				w.job("job"+strconv.Itoa(i), `maxOutputTokens = 1000`, `schedule.every = "1h"`, asks)
			}
			w.fillEveryCap()
			w.start()
			w.advance(time.Hour)
			if spent := c.spent(w.total("")); spent > c.limit || spent < 0.8*c.limit {
				t.Errorf("%g of %g was spent", spent, c.limit)
			}
			if got := w.last("job0").Label(); got != "skipped/budget" {
				t.Errorf("a later run is %s", got)
			}
			w.wantNotices(c.key)
		})
	}
}

func TestReservationsAloneStopNoJob(t *testing.T) {
	w := newWorld(t, `budget.dailyTokens = 9000`)
	for i := range 12 {
		w.job("job"+strconv.Itoa(i), `schedule.every = "1h"`, asks)
	}
	w.start()
	w.wantCalls(12)
	w.wantNotices()
}

func TestAJobsOwnBudgetStopsItAloneUntilMidnightInTheZone(t *testing.T) {
	for _, budget := range []string{"dailyTokens = 1000", "dailyUSD = 0.01"} {
		t.Run(budget, func(t *testing.T) {
			w := newWorld(t)
			w.job("capped", asks, "budget."+budget)
			w.job("free", asks)
			w.fillEveryCap()
			w.start()
			w.run("capped", "posted")
			if got := w.lastCall().MaxOutputTokens; got >= 1000 {
				t.Errorf("the cap on output is %d", got)
			}
			w.run("capped", "skipped/budget")
			w.run("free", "posted")
			w.restartAfter(7*time.Hour - time.Second)
			w.run("capped", "skipped/budget")
			w.wantNotices("manifests/capped.toml")

			w.advance(time.Second)
			w.run("capped", "posted")
			w.run("capped", "skipped/budget")
			w.wantNotices("capped", "capped")
		})
	}
}

func TestACrashLeavesItsReservationCharged(t *testing.T) {
	w := newWorld(t, `budget.dailyTokens = 4300`)
	w.job("news", asks)
	called, _ := w.holdModel("never heard")
	w.start()
	w.queue("news")
	w.await(called)
	w.answer("It rains.")
	w.restartAfter(time.Minute)
	w.wantRecords("news", "skipped/budget")
	w.wantCalls(1)
}

func TestARefusedCallCostsNothingAndAFallbackIsHeldToTheBudget(t *testing.T) {
	w := newWorld(t, `budget.dailyTokens = 1000`, `models.first = { id = "fake/first", fallbacks = ["cheap"] }`)
	w.job("news", `model = "first"`, asks)
	w.replies(llmtest.Fail(http.StatusTooManyRequests), llmtest.Say(strings.Repeat("word ", 5000)))
	w.start()
	if got := w.run("news", "posted").Tokens(); got > 1000 || got < 900 {
		t.Errorf("the run took %d tokens of 1000", got)
	}
}

func TestASpentBudgetLosesNoNewsAndStopsNoFreeWorkOrChat(t *testing.T) {
	w := newWorld(t, `budget.dailyTokens = 10`)
	w.job("news", `when = "len(site.new) > 0"`, lists, asks)
	w.job("free", says)
	w.site.serve(http.StatusOK, stories(1))
	w.answer("An answer.")
	w.start()
	w.run("news", "skipped/budget")
	w.run("free", "posted")
	w.must(w.engine.Conversations().Hear(w.ctx, store.Turn{Session: store.MainSession(owner), Speaker: owner, Direct: true, Channel: owner, TS: "1.1", Text: "Are you there?"}))
	w.settle()
	w.wantMainSession("Are you there?", "An answer.")

	w.site.serve(http.StatusOK, stories())
	w.settings()
	w.reload()
	w.run("news", "posted")
	w.wantIn(w.lastCall().Prompt(), "story 1.")
}
