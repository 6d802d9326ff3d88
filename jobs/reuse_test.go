package jobs_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
)

const watchesInProse = `payload = { kind = "agentTurn", message = "Is all well at SITE ?", tools = ["fetch", "shell", "state"] }`

func newReusingWorld(t *testing.T) *world {
	w := newWorld(t, `allowHosts = ["127.0.0.1"]`)
	w.job("watch", `reuse = "4h"`, watchesInProse)
	return w
}

// afterCalling has the model call one tool, and then answer.
func (w *world) afterCalling(tool string, arguments map[string]any, answer string) {
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		if c.AfterTool() {
			return llmtest.Say(answer)
		}
		return llmtest.Use(tool, arguments)
	})
}

func TestASilenceStandsUntilItsTimeIsUp(t *testing.T) {
	for answer, lasts := range map[string]time.Duration{"NO_REPLY": 4 * time.Hour, "NO_REPLY for 20m": 20 * time.Minute, "NO_REPLY until 17:45": 45 * time.Minute} {
		t.Run(answer, func(t *testing.T) {
			w := newReusingWorld(t)
			w.afterCalling("fetch", map[string]any{"url": w.site.URL}, answer)
			w.start()
			w.run("watch", "silent/model")
			w.restartAfter(lasts - time.Second)
			w.wantIn(w.run("watch", "silent/unchanged").Detail.String(), w.site.URL, "2027-01-05 17:00")
			w.wantCalls(2)
			w.advance(time.Second)
			w.run("watch", "silent/model")
		})
	}
}

func TestNoSilenceOutlastsMidnightOrATimeThatCannotBeRead(t *testing.T) {
	w := newReusingWorld(t)
	w.answer("NO_REPLY")
	w.start()
	w.advance(6 * time.Hour)
	w.run("watch", "silent/model")
	w.advance(time.Hour)
	w.answer("NO_REPLY until 25:99")
	w.run("watch", "silent/model")
	w.run("watch", "silent/model")
}

func TestNothingThatWritesIsDoneAgain(t *testing.T) {
	w := newReusingWorld(t)
	w.start()
	for _, c := range []struct {
		tool      string
		arguments map[string]any
		second    string
	}{
		{"shell", map[string]any{"command": "echo calm"}, "silent/model"},
		{"state", map[string]any{"key": "k", "value": ""}, "silent/model"},
		{"state", map[string]any{"key": "k"}, "silent/unchanged"},
		{"shell", map[string]any{"command": "echo calm", "readOnly": true}, "silent/unchanged"},
	} {
		w.afterCalling(c.tool, c.arguments, "NO_REPLY")
		w.advance(day)
		w.run("watch", "silent/model")
		w.run("watch", c.second)
	}
}

func TestARepeatMeetsTheGuardsOfTheFirstCall(t *testing.T) {
	w := newReusingWorld(t)
	w.afterCalling("fetch", map[string]any{"url": w.site.URL}, "NO_REPLY")
	w.start()
	w.run("watch", "silent/model")
	w.settings()
	w.reload()
	w.run("watch", "failed/model")
	if visits := len(w.site.visits()); visits != 1 {
		t.Errorf("the site had %d visits, though it is no longer allowed", visits)
	}
}

func TestABeatReviewsItsChecklistOnceForEachChange(t *testing.T) {
	const review = "no source or tool"
	w := newWorld(t)
	w.job("beat", `reuse = "4h"`, `payload.kind = "heartbeat"`)
	w.answer("HEARTBEAT_OK")
	w.start()
	w.run("beat", "silent/empty")
	for _, line := range []string{"- Any urgent mail?", "- Any parcel?"} {
		w.write("prompts/HEARTBEAT.md", line)
		w.reload()
		w.run("beat", "silent/model")
		w.wantIn(w.lastCall().Prompt(), review)
		w.run("beat", "silent/unchanged")
		w.restartAfter(day)
		w.run("beat", "silent/model")
		w.wantNotIn(w.lastCall().Prompt(), review)
	}
}

// judge is a model that is a function of what it is shown, less the time of day and how the page has changed. It reads the site,
// and the notes too if the page says so, and then speaks if a digest of all that it has seen says so.
func judge(site string) func(llmtest.Call) llmtest.Reply {
	clock := regexp.MustCompile(`\d\d:\d\d`)
	standing := func(text string) string { return text[max(strings.Index(text, `<data name="page">`), 0):] }
	return func(c llmtest.Call) llmtest.Reply {
		switch {
		case !c.AfterTool():
			return llmtest.Use("fetch", map[string]any{"url": site})
		case strings.Contains(standing(c.Last()), "see the notes"):
			return llmtest.Use("readFile", map[string]any{"path": "todo.md"})
		}
		// The system's message differs by the words about time that `reuse` adds.
		var shown string
		for _, m := range c.Messages[1:] {
			shown += clock.ReplaceAllString(strings.ReplaceAll(standing(m.Text), strings.TrimPrefix(site, "http://"), ""), "")
		}
		if digest := sha256.Sum256([]byte(shown)); digest[0]%5 == 0 {
			return llmtest.Say(fmt.Sprintf("News %x", digest[:2]))
		}
		return llmtest.Say("NO_REPLY")
	}
}

// liveThrough puts a workspace through the changes that a seed gives, and returns what each run posted, and the model's calls.
func liveThrough(w *world, seed uint64, reuse string) (posted []string, calls int) {
	dice := rand.New(rand.NewPCG(seed, 0))
	write := func(task int) {
		w.job("watch", reuse, fmt.Sprintf(`payload = { kind = "agentTurn", message = "Check SITE for %d.", tools = ["fetch", "readFile"] }`, task))
		w.job("beat", reuse, `payload = { kind = "heartbeat", tools = ["fetch", "readFile"] }`)
	}
	checklist := func(line int) { w.write("prompts/HEARTBEAT.md", fmt.Sprintf("- Is %d at SITE well?", line)) }
	changes := []func(n int){
		func(n int) { w.site.serve(http.StatusOK, fmt.Sprint("version ", n)) },
		func(n int) { w.site.serve(http.StatusOK, fmt.Sprint("see the notes on ", n)) },
		func(int) { w.site.serve(http.StatusServiceUnavailable, "") },
		func(n int) { w.write("notes/todo.md", fmt.Sprint("task ", n)) },
		write,
		checklist,
		func(n int) {
			w.change(func(tx *store.Tx) {
				tx.AddNote(store.Note{Owner: owner, Kind: store.Preference, Text: fmt.Sprint("Less of ", n), CreatedAt: w.now()})
			})
		},
		func(n int) {
			w.change(func(tx *store.Tx) {
				tx.AddMessage(store.ChatMessage{Session: store.MainSession(owner), Owner: owner, Role: store.User, At: w.now(), Text: fmt.Sprint("I await ", n)})
			})
		},
		func(int) { w.restartAfter(time.Minute) },
	}
	write(0)
	checklist(0)
	w.model.Script(judge(w.site.URL))
	w.start()
	for range 80 {
		if dice.IntN(3) == 0 {
			changes[dice.IntN(len(changes))](dice.IntN(3))
			w.reload()
		}
		w.advance(20 * time.Minute)
		for _, job := range []string{"watch", "beat"} {
			w.queue(job)
			w.settle()
			posted = append(posted, job+" "+string(w.last(job).Outcome)+" "+w.last(job).Text)
		}
	}
	return posted, len(w.model.Calls())
}

func TestReuseSwallowsNoNews(t *testing.T) {
	assert.Long(t)
	t.Parallel()
	for seed := range uint64(3) {
		var posted [2][]string
		var calls [2]int
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			for i, reuse := range []string{"", `reuse = "12h"`} {
				t.Run(reuse, func(t *testing.T) {
					posted[i], calls[i] = liveThrough(newWorld(t, `allowHosts = ["127.0.0.1"]`), seed, reuse)
				})
			}
		})
		if diff := cmp.Diff(posted[0], posted[1]); diff != "" {
			t.Errorf("seed %d: the runs differ (-without reuse +with):\n%s", seed, diff)
		}
		if calls[1] >= calls[0] || !strings.Contains(strings.Join(posted[1], ""), "News") {
			t.Errorf("seed %d proves too little: %d calls with reuse and %d without, and the runs %q", seed, calls[1], calls[0], posted[1])
		}
	}
}
