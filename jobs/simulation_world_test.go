package jobs_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

// simTrap is a place at which the engine can be made to crash.
type simTrap string

const (
	simBeforeSend     simTrap = "crash before a post arrives"
	simAfterSend      simTrap = "crash after a post arrives"
	simInModelCall    simTrap = "crash in a model call"
	simAtClockReading simTrap = "crash elsewhere"
)

// simWorld is all that is outside the engine: the clock, Slack, the provider and the feeds, with their books.
type simWorld struct {
	provider *llmtest.Server
	feeds    *httptest.Server
	// sprung tells the simulation to crash the engine.
	sprung chan struct{}

	mu   sync.Mutex
	dice *rand.Rand
	// clock is the machine's, which may be set back. latest never is.
	clock, latest time.Time
	// life counts the engine's starts.
	life int
	// traps hold how many more times the engine may pass each place.
	traps                      map[simTrap]int
	faultless                  bool
	slackOutages, modelOutages int
	feedItems                  map[string][]string
	// mishaps are how each model misbehaves until the engine next settles, and longMishap how all do meanwhile, if not "".
	mishaps    map[string]string
	longMishap string

	seen     map[string]int
	messages []simMessageSent
	// tops are the places in messages of those that are in no thread, by channel.
	tops map[string][]int
	// unsettled are the marks that the model has answered with since the engine last settled, which a crash may lose. The rest are owed.
	unsettled, owed []string
	// billed is by day, for each job and, under "", for all work that has a budget.
	billed map[simBill]int
	// chatPrompts are the sizes of the owner's prompts, in order.
	chatPrompts []int
}

func simNewWorld(t *testing.T, seed uint64, start time.Time) *simWorld {
	w := &simWorld{
		provider: llmtest.New(), sprung: make(chan struct{}, 1), dice: rand.New(rand.NewPCG(seed, 1)), clock: start, latest: start,
		mishaps: map[string]string{}, traps: map[simTrap]int{}, feedItems: map[string][]string{}, seen: map[string]int{}, billed: map[simBill]int{},
		tops: map[string][]int{},
	}
	w.provider.Script(w.answer)
	w.feeds = httptest.NewServer(http.HandlerFunc(w.serveFeed))
	t.Cleanup(w.provider.Close)
	t.Cleanup(w.feeds.Close)
	return w
}

func (w *simWorld) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *simWorld) count(what string) { w.locked(func() { w.seen[what]++ }) }

func (w *simWorld) now() (now time.Time) {
	w.locked(func() { now = w.clock })
	return now
}

// engineNow is the engine's clock. Since it is read all over the engine, a trap in it crashes at any point.
func (w *simWorld) engineNow() time.Time {
	w.locked(func() { w.springs(simAtClockReading) })
	return w.now()
}

func (w *simWorld) move(by time.Duration) {
	w.locked(func() {
		if w.clock = w.clock.Add(by); w.clock.After(w.latest) {
			w.latest = w.clock
		}
	})
}

func (w *simWorld) arm(trap simTrap, passes int) { w.locked(func() { w.traps[trap] = passes }) }
func (w *simWorld) disarm()                      { w.locked(func() { clear(w.traps) }) }

func (w *simWorld) calm() {
	w.disarm()
	w.locked(func() { w.faultless = true })
}

// springs reports whether the engine is to crash here. It needs the lock held.
func (w *simWorld) springs(trap simTrap) bool {
	if w.traps[trap] == 0 {
		return false
	}
	if w.traps[trap]--; w.traps[trap] > 0 {
		return false
	}
	w.seen[string(trap)]++
	select {
	case w.sprung <- struct{}{}:
	default:
	}
	return true
}

// strikes reports whether a fault with these odds happens. It needs the lock held.
func (w *simWorld) strikes(fault string, oneIn int) bool {
	if w.faultless || w.dice.IntN(oneIn) != 0 {
		return false
	}
	w.seen[fault]++
	return true
}

// key differs in each life, so that a request that outlives its engine is known.
func (w *simWorld) key() string { return fmt.Sprintf("key-of-life-%06d", w.life) }

func (w *simWorld) newLife() (key string) {
	w.locked(func() { key = w.key() })
	return key
}

func (w *simWorld) endLife() { w.locked(func() { w.life, w.unsettled = w.life+1, nil }) }

func (w *simWorld) settled() time.Time {
	w.locked(func() {
		w.owed, w.unsettled = append(w.owed, w.unsettled...), nil
		clear(w.mishaps)
	})
	return w.now()
}

// serveFeed answers for the feeds, and for the sites that alerts watch.
func (w *simWorld) serveFeed(out http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	job, answer := r.URL.Path[1:], ""
	switch {
	case w.strikes("feed 503", 20):
		out.WriteHeader(http.StatusServiceUnavailable)
	case w.strikes("feed 429", 30):
		out.Header().Set("Retry-After", "120")
		out.WriteHeader(http.StatusTooManyRequests)
	case job == string(simFleet):
		answer = simFleetAnswer(w.clock)
	case !strings.HasPrefix(job, string(simFeed)):
		answer = fmt.Sprintf(`{"down": %t, "load": %v}`, simIsDown(job, w.clock), simLoad(w.clock))
	case w.strikes("feed blank", 20):
	case w.strikes("feed with no items", 20):
		answer = simRSS(nil)
	default:
		answer = simRSS(w.feedItems[job])
	}
	_, _ = fmt.Fprint(out, answer) // The engine may have crashed.
}

func simRSS(items []string) string {
	feed := `<rss version="2.0"><channel><title>News</title>`
	for _, item := range items {
		feed += fmt.Sprintf("<item><guid>%s</guid><title>%s</title></item>", strings.Trim(item, "«»"), item)
	}
	return feed + "</channel></rss>"
}

// simIsDown says whether what a job watches is amiss. It goes by the time alone, so that the audit
// knows what each look saw. Most troubles last for hours, with blips and lulls in between.
func simIsDown(job string, at time.Time) bool {
	oneIn := func(n int, span time.Duration) bool {
		digest := sha256.Sum256(fmt.Append(nil, job, span, at.Truncate(span).Unix()))
		return int(digest[0])%n == 0
	}
	return oneIn(3, 150*time.Minute) != oneIn(8, 20*time.Minute)
}

func simLoad(at time.Time) float64 { return float64(at.Unix()%1000) / 8 }
