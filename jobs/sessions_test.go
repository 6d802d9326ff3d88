package jobs_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

const (
	beats     = `payload.kind = "heartbeat"`
	announces = `payload = { kind = "systemEvent", text = "The parcel has come." }`
	nextBeat  = `wakeMode = "next-heartbeat"`
)

func (w *world) wantMainSession(want ...string) {
	w.t.Helper()
	var got []string
	w.read(func(r *store.Reader) {
		for _, m := range r.Transcript(store.MainSession(owner), 100).Recent {
			got = append(got, m.Text)
		}
	})
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		w.t.Errorf("the main session holds %q, want %q", got, want)
	}
}

func TestWhatEachSessionSees(t *testing.T) {
	w := newWorld(t)
	w.job("main", announces)
	w.job("isolated", asks)
	w.job("diary", `sessionTarget = "session:diary"`, asks)
	w.job("same-diary", `sessionTarget = "session:diary"`, asks)
	w.job("log", `sessionTarget = "session:log"`, asks)
	w.start()
	sees := map[string]string{"diary": "diary", "same-diary": "diary", "log": "log"}
	all := []string{"main", "isolated", "diary", "log"}
	for _, id := range all {
		w.answer("word of " + id)
		w.run(id, "posted")
	}
	w.answer("NO_REPLY")
	w.restartAfter(time.Minute)
	for _, id := range append(all, "same-diary") {
		w.run(id, "silent/model")
		for _, other := range all {
			// A main-session turn is also shown what any job has lately told the owner.
			if got := strings.Contains(w.lastCall().Prompt(), "word of "+other); got != (id == "main" || sees[id] == other) {
				t.Errorf("%s sees what %s said: %t", id, other, got)
			}
		}
	}
	w.wantMainSession("word of main")
}

func TestANamedSessionDoesNotGrowWithUptime(t *testing.T) {
	w := newWorld(t)
	w.job("diary", `sessionTarget = "session:diary"`, `contextTokens = 800`, asks)
	isRun := func(c llmtest.Call) bool { return strings.HasSuffix(c.Last(), "Anything new?") }
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		if isRun(c) {
			return llmtest.Say(strings.Repeat("Much has happened. ", 20))
		}
		return llmtest.Say("the gist so far")
	})
	w.start()
	for range 20 {
		w.run("diary", "posted")
	}
	var last llmtest.Call
	for _, call := range w.model.Calls() {
		if isRun(call) {
			if last = call; call.Tokens > 800+200 {
				t.Errorf("a prompt has %d tokens", call.Tokens)
			}
		}
	}
	w.wantIn(last.Prompt(), "the gist so far", "Much has happened.")
}

func TestWakeNowIgnoresTheHeartbeatsState(t *testing.T) {
	w := newWorld(t)
	w.job("heartbeat", `when = "false"`, `schedule.every = "30m"`, `activeHours = { start = "02:00", end = "03:00" }`, beats)
	w.job("parcel", announces)
	w.answer("Fetch your parcel.")
	w.start()
	w.change(func(tx *store.Tx) { tx.Pause("heartbeat", store.Forever(), "") })
	w.run("parcel", "posted")
	w.wantIn(w.lastCall().Prompt(), "The parcel has come.")
	w.wantMainSession("Fetch your parcel.")
}

func TestAnEventWaitsForTheNextBeatThatWorks(t *testing.T) {
	w := newWorld(t)
	w.job("heartbeat", `when = "false"`, `schedule.every = "30m"`, beats)
	w.job("parcel", nextBeat, announces)
	w.replies(llmtest.Fail(http.StatusUnauthorized), llmtest.Say("Fetch your parcel."))
	w.start()
	w.run("parcel", "pending/heartbeat")
	w.wantCalls(0)
	w.restartAfter(30 * time.Minute)
	w.wantRecords("parcel", "pending/heartbeat")
	w.steps(2, 30*time.Minute)

	w.wantRecords("heartbeat", "silent/when", "failed/model", "posted", "silent/when")
	w.wantRecords("parcel", "posted")
	w.wantIn(w.lastCall().Prompt(), "The parcel has come.")
	w.wantPosts("Fetch your parcel.")
}

func TestAnEventIsNotLostWhenItsHeartbeatGoesAway(t *testing.T) {
	for name, end := range map[string]func(*world){
		"removed":      func(w *world) { w.remove("heartbeat") },
		"switched off": func(w *world) { w.job("heartbeat", `schedule.every = "0m"`, beats) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.job("heartbeat", `schedule.every = "30m"`, beats)
			w.job("parcel", nextBeat, announces)
			w.answer("Fetch your parcel.")
			w.start()
			w.run("parcel", "pending/heartbeat")
			end(w)
			w.reload()
			w.wantRecords("parcel", "posted")
			w.wantIn(w.lastCall().Prompt(), "The parcel has come.")
			w.wantNotices("heartbeat")
			w.run("parcel", "posted")
		})
	}
}

func TestABeatCallsTheModelOnlyWithSomethingToCheck(t *testing.T) {
	w := newWorld(t)
	w.job("heartbeat", beats)
	w.job("looking", reads, beats)
	w.write("prompts/HEARTBEAT.md", "# Checklist\n\n<!-- one\nline each -->\n- [ ]\n")
	w.answer("HEARTBEAT_OK")
	w.start()
	w.run("heartbeat", "silent/empty")
	w.run("looking", "silent/empty")
	w.change(func(tx *store.Tx) {
		tx.AddNote(store.Note{Owner: owner, Kind: store.Watch, Text: "the contract", CreatedAt: w.now(), Expires: w.now().Add(day)})
	})
	w.run("heartbeat", "silent/empty")
	w.wantCalls(0)
	w.run("looking", "silent/model")
	w.wantIn(w.lastCall().Prompt(), "the contract")

	w.write("prompts/HEARTBEAT.md", "- [ ] Water the plants\n")
	w.reload()
	w.run("heartbeat", "silent/model")
	w.wantIn(w.lastCall().Prompt(), "Water the plants")
	w.wantMainSession()
}
