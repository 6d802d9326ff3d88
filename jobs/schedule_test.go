package jobs_test

import (
	"errors"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/store"
)

func TestCatchUpAfterDowntime(t *testing.T) {
	w := newWorld(t)
	w.job("recent", `schedule.cron = "0 * * * *"`, says)
	w.job("stale", `schedule.cron = "0 18,19 * * *"`, says)
	w.job("patient", `schedule = { cron = "0 19 * * *", catchUp = "6h" }`, says)
	w.job("interval", `schedule.every = "2h"`, says)
	w.job("once", `schedule.at = "2027-01-05 18:00"`, says)
	w.nanos.Add(int64(time.Minute))
	w.start()
	w.restartAfter(5*time.Hour + 30*time.Minute)

	w.wantRecords("recent", "skipped/missed", "posted")
	w.wantSlots("recent", "13:00", "14:00")
	w.wantRecords("stale", "skipped/missed")
	w.wantIn(w.last("stale").Detail.String(), "2 slots")
	w.wantRecords("patient", "posted")
	w.wantRecords("interval", "posted", "skipped/missed", "posted")
	w.wantRecords("once", "posted")
	w.wantNotices("stale")
	w.wantNotIn(w.chat.notices()[0], "interval", "patient", "once")

	w.restartAfter(time.Minute)
	w.wantRecords("recent", "skipped/missed", "posted")
	w.wantNotices("stale")
}

func TestASlowJobSkipsItsOwnSlotsAndDelaysNoOther(t *testing.T) {
	w := newWorld(t)
	w.job("slow", `schedule.every = "1m"`, asks)
	w.job("quick", `schedule.every = "1m"`, says)
	called, release := w.holdModel("At last.")
	w.launch()
	w.await(called)
	w.awaitPosts(1)
	w.nanos.Add(int64(time.Minute))
	w.engine.Wake()
	w.awaitPosts(2)
	w.wantRecords("slow", "pending/running", "skipped/overlap")

	release()
	w.settle()
	w.advance(time.Minute)
	w.wantRecords("slow", "posted", "skipped/overlap", "posted")
	w.wantCalls(2)
}

func TestAtRunsOnceForGood(t *testing.T) {
	w := newWorld(t)
	w.job("soon", `schedule.at = "2027-01-05 17:30"`, says)
	w.job("just-past", `schedule.at = "2027-01-05 16:01"`, says)
	w.job("long-past", `schedule.at = "2027-01-05 15:59"`, `payload = { kind = "message", text = "stale" }`)
	w.start()
	w.wantRecords("just-past", "posted")
	w.advance(29 * time.Minute)
	w.wantRecords("soon")
	w.advance(time.Minute)
	w.wantSlots("soon", "09:30")

	w.job("soon", `description = "edited"`, `schedule.at = "2027-01-05 17:30"`, says)
	w.reload()
	w.advance(90 * day)
	w.restartAfter(time.Hour)
	w.wantPosts("hello", "hello")

	w.job("soon", `schedule.at = "2027-04-06 17:00"`, says)
	w.reload()
	w.advance(day)
	w.wantPosts("hello", "hello", "hello")
}

func TestARhythmSurvivesRestartsEditsAndAVanishedManifest(t *testing.T) {
	w := newWorld(t)
	w.job("beat", `schedule.every = "1h"`, says)
	w.start()
	w.restartAfter(10 * time.Minute)
	w.advance(10 * time.Minute)
	w.job("beat", `schedule.every = "60m"`, `payload = { kind = "message", text = "edited" }`)
	w.reload()
	w.remove("beat")
	w.reload()
	w.restartAfter(10 * time.Minute)
	w.job("beat", `schedule.every = "1h"`, `payload = { kind = "message", text = "back" }`)
	w.reload()
	w.steps(3, 30*time.Minute)
	w.wantSlots("beat", "09:00", "10:00", "11:00")
	w.wantPosts("hello", "back", "back")
}

func TestAVanishedJobIsRememberedFor30Days(t *testing.T) {
	w := newWorld(t, `retention = "1d"`)
	yearly := []string{`schedule.every = "52w"`, says}
	w.job("early", yearly...)
	w.job("late", yearly...)
	w.start()
	w.remove("early")
	w.remove("late")
	w.reload()

	w.advance(29 * day)
	w.job("early", yearly...)
	w.reload()
	w.wantPosts("hello", "hello")
	w.advance(2 * day)
	w.job("late", yearly...)
	w.reload()
	w.wantPosts("hello", "hello", "hello")
}

func TestANewScheduleMakesUpNoEarlierSlot(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.cron = "0 8 * * *"`, says)
	w.start()
	w.advance(30 * time.Minute)
	w.job("news", `schedule.cron = "15 * * * *"`, says)
	w.reload()
	w.wantRecords("news")
	w.advance(45 * time.Minute)
	w.wantSlots("news", "10:15")
}

func TestAJobThatWasSwitchedOffMissedNothing(t *testing.T) {
	w := newWorld(t)
	w.job("news", `enabled = false`, hourly, says)
	w.start()
	w.advance(5*time.Hour + time.Minute)
	w.job("news", hourly, says)
	w.reload()
	w.advance(time.Hour)
	w.wantSlots("news", "15:00")
	w.wantNotices()
}

func TestAJobWhoseEndIsPutOffMissedNothing(t *testing.T) {
	w := newWorld(t)
	w.job("ended", hourly, `schedule.until = "2027-01-05 18:30"`, says)
	w.job("going", `schedule.every = "5h"`, `schedule.until = "2027-01-06"`, says)
	w.start()
	w.steps(4, time.Hour)
	w.advance(time.Minute)
	w.job("ended", hourly, `schedule.until = "2027-01-09"`, says)
	w.job("going", `schedule.every = "5h"`, `schedule.until = "2027-01-09"`, says)
	w.reload()
	w.advance(time.Hour)
	w.wantSlots("ended", "09:00", "10:00", "14:00")
	w.wantSlots("going", "09:00", "14:00")
	w.wantNotices()
}

func TestActiveHours(t *testing.T) {
	w := newWorld(t)
	const window = `activeHours = { start = "18:30", end = "20:00" }`
	w.job("cron", hourly, window, says)
	w.job("interval", `schedule.every = "1h"`, window, says)
	w.start()
	w.steps(8, 30*time.Minute)
	w.wantSlots("cron", "11:00")
	w.wantSlots("interval", "10:30", "11:30")
}

func TestAPauseSkipsSlotsUntilItEnds(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.every = "1h"`, says)
	w.start()
	w.change(func(tx *store.Tx) { tx.Pause("news", w.now().Add(150*time.Minute), "") })
	w.advance(time.Hour)
	w.run("news", "posted")
	w.restartAfter(time.Hour)
	w.advance(time.Hour)
	w.wantRecords("news", "posted", "skipped/paused", "posted", "skipped/paused", "posted")
	w.wantNotices()
}

func TestAClockSetBackRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	w.job("cron", `schedule.cron = "30 * * * *"`, says)
	w.job("interval", `schedule.every = "1h"`, says)
	w.job("once", `schedule.at = "2027-01-05 18:00"`, says)
	w.start()
	w.steps(4, 30*time.Minute)
	w.advance(-3 * time.Hour)
	w.steps(3, 30*time.Minute)
	w.restartAfter(0)
	w.steps(5, 30*time.Minute)
	w.wantSlots("cron", "09:30", "10:30", "11:30")
	w.wantSlots("interval", "09:00", "10:00", "11:00", "12:00")
	w.wantSlots("once", "10:00")
}

func TestAClockThatWasYearsAheadDoesNotStopAJob(t *testing.T) {
	w := newWorld(t)
	w.job("news", hourly, says)
	w.start()
	w.advance(1000 * day)
	w.advance(-1000*day + time.Minute)
	before := len(w.chat.posts())
	w.advance(time.Hour)
	if got := len(w.chat.posts()) - before; got != 1 {
		t.Errorf("it posted %d times in the hour after the clock was mended", got)
	}
}

func TestOneServerIsActiveForADatabase(t *testing.T) {
	w := newWorld(t)
	w.start()
	first := w.engine
	w.open()
	second := w.engine
	w.engine = first
	_, err := second.Start(w.ctx, jobs.Host{Messenger: w.chat})
	if w.must(second.Close()); !errors.Is(err, store.ErrTaken) {
		t.Errorf("a second Start gave %v", err)
	}
}

func TestRetentionDropsRecordsAndKeepsTotals(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks)
	w.start()
	spent := w.run("news", "silent/model").Tokens()
	w.advance(29 * day)
	w.answer("It rains.")
	spent += w.run("news", "posted").Tokens()
	w.wantRecords("news", "silent/model", "posted")
	w.advance(2 * day)
	w.wantRecords("news", "posted")
	w.advance(400 * day)
	if got := w.total("news"); got.Tokens() != spent || got.Calls != 2 {
		t.Errorf("the totals are %+v, want 2 calls and %d tokens", got, spent)
	}
}
