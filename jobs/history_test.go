package jobs_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/store"
)

func (w *world) replay(id string, options jobs.ReplayOptions) jobs.Replay {
	w.t.Helper()
	replay, err := w.engine.Replay(w.ctx, w.engine.Snapshot(), w.find(id), options)
	w.must(err)
	return replay
}

func textsOf(posts []jobs.ReplayedPost) (texts []string) {
	for _, p := range posts {
		texts = append(texts, p.Text)
	}
	return texts
}

// look has the site give each of these in turn to a run, ten minutes apart.
func (w *world) look(id string, bodies ...string) {
	w.t.Helper()
	for _, body := range bodies {
		w.site.serve(http.StatusOK, body)
		w.advance(10 * time.Minute)
		w.queue(id)
		w.settle()
	}
}

func TestAReplayFollowsTheManifestAsItIsNow(t *testing.T) {
	const text = `payload = { kind = "message", text = "{{ site.json }}" }`
	w := newWorld(t)
	w.job("price", reads, text, `when = "site.json < 100"`)
	w.start()
	w.look("price", "100", "95", "80", "99", "70", "97")
	for rules, want := range map[string][]string{
		`when = "site.json < 100"`:                                          {"95", "80", "99", "70", "97"},
		`when = "site.json < 90"`:                                           {"80", "70"},
		"when = 'site.json < 100'\ndelivery.cooldown = '25m'":               {"95", "70"},
		"when = 'site.json < 96'\nalert.for = '5m'":                         {"80"},
		"when = 'any(series.p, .value < site.json)'\ntrack.p = 'site.json'": {"99", "97"},
	} {
		w.job("price", reads, text, rules)
		w.reload()
		replay := w.replay("price", jobs.ReplayOptions{})
		assert.Equal(t, rules, textsOf(replay.Posts), want)
		assert.Equal(t, "runs, and posts before", []int{replay.Runs, replay.PostedBefore}, []int{6, 5})
	}
	assert.Equal(t, "visits", len(w.site.visits()), 6)
	assert.Equal(t, "posts", len(w.chat.posts()), 5)
}

func TestAReplayLeavesOutTheRunsThatNewHoursRuleOut(t *testing.T) {
	w := newWorld(t)
	w.job("chime", `schedule.cron = "0 * * * *"`, says)
	w.start()
	w.steps(24, time.Hour)
	assert.Equal(t, "rescheduled before the edit", w.replay("chime", jobs.ReplayOptions{}).Rescheduled, false)
	w.job("chime", `schedule.cron = "0 * * * *"`, says, `activeHours = { start = "12:00", end = "15:00" }`)
	w.reload()
	replay := w.replay("chime", jobs.ReplayOptions{})
	assert.Equal(t, "posts before and after", []int{replay.PostedBefore, replay.PostedAfter}, []int{len(w.chat.posts()), 3})
	assert.Equal(t, "rescheduled", replay.Rescheduled, true)
}

func TestAReplayPaysAModelOnlyWhenAsked(t *testing.T) {
	w := newWorld(t)
	w.job("news", lists, `when = "len(site.new) > 0"`, asks)
	w.answer("Some news.")
	w.start()
	w.look("news", `[{"id": 1}]`, `[{"id": 1}]`, `[{"id": 2}]`, `[{"id": 3}]`)
	same := w.replay("news", jobs.ReplayOptions{})
	assert.Equal(t, "with the same prompt", []int{same.PostedAfter, same.Undecided}, []int{3, 0})

	w.job("news", lists, `when = "len(site.new) > 0"`, `payload = { kind = "agentTurn", message = "Only shipping." }`)
	w.reload()
	other := w.replay("news", jobs.ReplayOptions{})
	assert.Equal(t, "with another prompt", []int{other.PostedAfter, other.Undecided}, []int{0, 3})
	assert.Equal(t, "a post of an undecided run", other.Before[0].Undecided, true)
	w.wantCalls(3)

	paid := w.replay("news", jobs.ReplayOptions{Pay: 2})
	assert.Equal(t, "with two turns paid for", []int{paid.PostedAfter, paid.Undecided}, []int{2, 1})
	w.wantCalls(5)
	w.wantIn(w.lastCall().Prompt(), `{"id":3}`)
	w.wantNotIn(w.lastCall().Prompt(), `{"id":2}`)
}

func TestAReplayNamesWhatItLacks(t *testing.T) {
	w := newWorld(t)
	w.job("page", reads, says)
	w.start()
	w.look("page", "one", "two")
	w.change(func(tx *store.Tx) {
		tx.AddInput(store.Input{Job: "page", At: w.now(), Data: bytes.Repeat([]byte("damaged"), 1000)})
	})
	w.look("page", strings.Repeat("three ", 1000))
	assert.Equal(t, "the run after a damaged input", w.last("page").Label(), "posted")
	w.job("page", reads, `sources.added = { kind = "command", run = "touch ran" }`, says)
	w.reload()
	replay := w.replay("page", jobs.ReplayOptions{})
	assert.Equal(t, "missing", replay.Missing, []string{"added"})
	assert.Equal(t, "undecided and damaged", []int{replay.Undecided, replay.Damaged}, []int{3, 1})
}

func TestHistoryStaysWithinItsLimitsAndSparesAModestJob(t *testing.T) {
	w := newWorld(t, `history = { maxMiB = 1, keep = "2d" }`)
	w.job("modest", says)
	w.job("greedy", reads, says, `when = "site.text == ''"`)
	w.start()
	w.run("modest", "posted")
	dice := rand.NewChaCha8([32]byte{})
	for range 20 {
		noise := make([]byte, 100<<10)
		_, _ = dice.Read(noise)
		w.look("greedy", hex.EncodeToString(noise))
	}
	kept := w.replay("greedy", jobs.ReplayOptions{}).Runs
	if kept < 4 || kept > 10 {
		t.Errorf("1 MiB holds %d looks of 100 KiB", kept)
	}
	assert.Equal(t, "the modest job's runs", w.replay("modest", jobs.ReplayOptions{}).Runs, 1)
	w.advance(3 * day)
	w.read(func(r *store.Reader) {
		assert.Equal(t, "inputs after their time", len(r.InputIDs("greedy", time.Time{})), 0)
	})
}

func TestAboutSaysWhatBecameOfSomeWords(t *testing.T) {
	w := newWorld(t)
	w.job("news", `sources.site = { kind = "http", url = "SITE", items = "site.json", filter = "item != 'Advert'" }`, `when = "len(site.new) > 1"`, asks)
	w.answer("A ferry strike.")
	w.start()
	w.look("news", `["Advert", "Ferry strike", "\u9577\u69ae"]`, `["Ferry strike", "Rain"]`)
	for words, want := range map[string][]string{"advert": {"filtered"}, "FERRY": {"posted"}, "長榮": {"leftOut"}, "rain": {"stopped"}, "snow": nil} {
		found, err := w.engine.About(w.ctx, w.find("news"), owner, words)
		w.must(err)
		var fates []string
		for _, s := range found.Sightings {
			fates = append(fates, string(s.Fate))
		}
		assert.Equal(t, words, fates, want)
	}
	found, err := w.engine.About(w.ctx, w.find("news"), "U0ANOTHER0", "ferry")
	w.must(err)
	assert.Equal(t, "what another owner finds", len(found.Sightings), 0)
}

func TestAPrivateResultStaysOutOfALaterDigest(t *testing.T) {
	w := newWorld(t)
	w.job("diary", asks, `memory = true`)
	w.answer("The lawyer called.")
	w.start()
	w.run("diary", "posted")
	w.job("diary", asks, `delivery.mode = "none"`)
	w.job("digest", `sources.s = { kind = "results", jobs = ["diary"] }`, `delivery.to = "#team"`, `payload = { kind = "message", text = "{{ map(s.items, .text) }}" }`)
	w.reload()
	w.answer("The build is green.")
	w.run("diary", "silent/noDelivery")
	digest := w.run("digest", "posted")
	w.wantIn(digest.Text, "green")
	w.wantNotIn(digest.Text, "lawyer")
}

// BenchmarkReplay replays a week of a JSON answer at every 5 minutes, and of an unchanging page of 500 KB at every 15.
func BenchmarkReplay(b *testing.B) {
	page := "<html><body>" + strings.Repeat(`<div class="row"><p>The gate is open, and the ferry leaves on time.</p></div>`, 6600) + "</body></html>"
	for name, c := range map[string]struct {
		when, body string
		every      time.Duration
	}{"json": {"site.json.price < 90", `{"price": 95}`, 5 * time.Minute}, "page": {"site.changed", page, 15 * time.Minute}} {
		b.Run(name, func(b *testing.B) {
			w := worldOf(b)
			w.job("j", reads, says, fmt.Sprintf("when = %q\nschedule.every = %q", c.when, c.every))
			w.site.serve(http.StatusOK, c.body)
			w.start()
			runs := int(7 * day / c.every)
			w.steps(runs-1, c.every)
			for b.Loop() {
				assert.Equal(b, "runs", w.replay("j", jobs.ReplayOptions{}).Runs, runs)
			}
		})
	}
}
