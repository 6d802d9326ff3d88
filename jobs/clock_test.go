package jobs_test

import (
	"testing"
	"time"
)

func TestAClockThatWasYearsAheadSilencesNoAlert(t *testing.T) {
	const years = 1000 * day
	w := newWorld(t)
	w.alerting(`alert = { for = "5m", repeat = "30m", resolved = "It is back." }`)
	w.start()
	w.advance(years)
	w.show("site", "down", "silent/alertPending")
	w.advance(-years)
	w.advance(5 * time.Minute)
	w.show("site", "down", "posted")

	w.advance(years)
	w.advance(-years)
	w.advance(30 * time.Minute)
	if posts := w.chat.posts(); len(posts) != 3 {
		t.Errorf("want the post, a reminder by the wrong clock and one by the right, and have %+v", posts)
	}
}

func TestAClockThatWasYearsAheadLeavesNoCooldown(t *testing.T) {
	w := newWorld(t)
	w.job("news", says, `delivery.cooldown = "1h"`)
	w.start()
	w.advance(1000 * day)
	w.run("news", "posted")
	w.advance(-day)
	w.run("news", "silent/cooldown")
	w.advance(-999 * day)
	w.run("news", "posted")
	w.run("news", "silent/cooldown")
}
