package meter_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/workspace"
)

// world has two providers, a and b. The clock starts at 1970, and only a test moves it.
type world struct {
	testing.TB
	a, b     *llmtest.Server
	db       *store.DB
	meter    *meter.Meter
	snapshot *workspace.Snapshot
	clock    atomic.Int64
}

func newWorld(tb testing.TB, settings ...string) *world {
	w := &world{TB: tb, a: llmtest.New(), b: llmtest.New(), db: storetest.Open(tb)}
	w.meter = meter.New(w.db, func() time.Time { return time.Unix(0, w.clock.Load()) }, slog.New(slog.DiscardHandler))
	tb.Cleanup(w.a.Close)
	tb.Cleanup(w.b.Close)
	tb.Cleanup(w.meter.Close)
	w.load("KEY=first-key", settings...)
	return w
}

func (w *world) load(dotenv string, settings ...string) {
	w.Helper()
	text := fmt.Sprintf(`timezone = "UTC"
		model = "a/m"
		providers.a.baseURL = %q
		providers.a.apiKeyEnv = "KEY"
		providers.b.baseURL = %q
		`, w.a.URL, w.b.URL) + strings.Join(settings, "\n")
	files := workspace.FilesOf(map[string]string{workspace.SettingsPath: text})
	w.snapshot = workspace.Compile(workspace.Origin{Files: files, Dotenv: workspace.File{Text: dotenv}}, workspace.Past{})
	if w.snapshot.Problems != nil {
		w.Fatal(w.snapshot.Problems)
	}
}

func (w *world) account(model string) *meter.Account {
	models, err := w.snapshot.Settings.Chain(model)
	if err != nil {
		w.Error(err)
	}
	return &meter.Account{Meter: w.meter, Snapshot: w.snapshot, Models: models, Kind: record.IsolatedWork, Job: "job"}
}

func question() llm.Request {
	return llm.Request{MaxOutputTokens: 1000, Messages: []llm.Message{{Role: llm.User, Text: "Some news."}}}
}

func (w *world) ask(model string) error {
	_, err := w.account(model).Complete(w.Context(), question())
	return err
}

func (w *world) charged(job string) (c store.Charge) {
	if err := w.db.Read(w.Context(), func(r *store.Reader) { c = r.Charged("1970-01-01", job) }); err != nil {
		w.Fatal(err)
	}
	return c
}

func always(reply llmtest.Reply) func(llmtest.Call) llmtest.Reply {
	return func(llmtest.Call) llmtest.Reply { return reply }
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestNoMishapUsesUpNewsAndEachGoesToTheFallback(t *testing.T) {
	for _, api := range []string{"chat", "responses"} {
		w := newWorld(t, "providers.a.api = '"+api+"'", "models.both = { id = 'a/m', fallbacks = ['b/m'] }")
		for name, mishap := range llmtest.Mishaps() {
			w.clock.Add(int64(time.Hour))
			w.a.Script(always(mishap))
			if err := w.ask("a/m"); err == nil || fault.Of(err).Rejected {
				t.Errorf("%s over %s gives %#v", name, api, err)
			}
			equal(t, name, w.ask("both"), nil)
		}
	}
}

func TestContentIsAtFaultIfTheCallWorksWithoutIt(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct {
		reply    llmtest.Reply
		rejected bool
	}{
		{llmtest.Fail(http.StatusBadRequest), true},
		{llmtest.Fail(http.StatusRequestEntityTooLarge), true},
		{llmtest.Say(""), true},
		{llmtest.Reply{CutOff: true}, false},
		{llmtest.Fail(http.StatusBadGateway), false},
	} {
		w.a.Script(func(call llmtest.Call) llmtest.Reply {
			if strings.Contains(call.Prompt(), "news") {
				return c.reply
			}
			return llmtest.Say("OK")
		})
		equal(t, fmt.Sprint(c.reply), fault.Of(w.ask("a/m")).Rejected, c.rejected)
	}
}

func TestWhatACallIsCharged(t *testing.T) {
	w := newWorld(t, "models.priced = { id = 'a/m', price = { input = 2, output = 10 } }")
	for _, outage := range []llmtest.Reply{{Drop: true}, llmtest.Fail(http.StatusBadGateway)} {
		w.a.Script(always(outage))
		equal(t, "passing", fault.Of(w.ask("priced")).Retryable, true)
	}
	equal(t, "after an outage", w.charged("").Tokens, 0)

	w.a.Script(always(llmtest.Reply{Text: "Hi", Input: 1000, CacheWritten: 1000, Thought: 99}))
	equal(t, "error", w.ask("priced"), nil)
	w.a.Script(always(llmtest.Reply{Text: "Hi", Input: 99, USD: 0.5}))
	equal(t, "error", w.ask("a/unpriced"), nil)
	for _, job := range []string{"", "job"} {
		equal(t, "tokens", w.charged(job).Tokens, 1200)
		equal(t, "millionths of a dollar", math.Round(w.charged(job).USD*1e6), 2500+1000+500_000)
	}
}

func TestOnlyTheFirstLostAnswersInARowKeepTheirReservations(t *testing.T) {
	w := newWorld(t)
	for range 10 {
		ctx, cancel := context.WithCancel(t.Context())
		w.a.Script(func(call llmtest.Call) llmtest.Reply {
			cancel()
			<-call.Gone
			return llmtest.Say("Too late.")
		})
		_, err := w.account("a/m").Complete(ctx, question())
		equal(t, "unclear", fault.Of(err).Ambiguous, true)
	}
	equal(t, "charged", w.charged("").Tokens, 3*1000+10*question().Tokens())
}

func TestARefusedKeyBacksOffItsProviderAlone(t *testing.T) {
	w := newWorld(t)
	w.a.Script(always(llmtest.Fail(http.StatusUnauthorized)))
	askOften := func(wantCalls int) {
		t.Helper()
		w.a.Forget()
		for range 10 {
			equal(t, "cure", fault.Of(w.ask("a/m")).Hint.String(), "run `vigil secret set KEY`")
		}
		equal(t, "calls", len(w.a.Calls()), wantCalls)
	}
	askOften(4)
	equal(t, "another provider", w.ask("b/m"), nil)
	for _, calls := range []int{1, 0, 1} {
		w.clock.Add(int64(15 * time.Second))
		askOften(calls)
	}
	w.load("KEY=second-key")
	askOften(4)

	w.a.Script(always(llmtest.Say("Hi")))
	chat := w.account("a/m")
	chat.Exempt = true
	_, err := chat.Complete(t.Context(), question())
	equal(t, "an owner's chat", err, nil)
	equal(t, "a job after that", w.ask("a/m"), nil)
}

func TestCallsThatHangStopNeitherAnotherProviderNorAnOwner(t *testing.T) {
	for setting, hanging := range map[string]int{"providers.a.concurrency = 3": 3, "budget.dailyTokens = 10100": 8} {
		w := newWorld(t, setting)
		arrived, release := make(chan struct{}, 30), make(chan struct{})
		w.a.Script(func(call llmtest.Call) llmtest.Reply {
			if call.Model == "slow" {
				arrived <- struct{}{}
				<-release
			}
			return llmtest.Say("Hi")
		})
		var calls sync.WaitGroup
		for range cap(arrived) {
			calls.Go(func() { equal(t, "a call that waited", w.ask("a/slow"), nil) })
		}
		for range hanging {
			<-arrived
		}
		equal(t, "another provider", w.ask("b/m"), nil)
		equal(t, "its cap", w.b.Calls()[0].MaxOutputTokens, 1000)
		chat := w.account("a/m")
		chat.Exempt = true
		_, err := chat.Complete(t.Context(), question())
		equal(t, "an owner's chat", err, nil)
		equal(t, "calls past the bound", len(arrived), 0)

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = w.account("a/m").Complete(ended, question())
		equal(t, "a wait that ended", errors.Is(err, context.Canceled), true)
		close(release)
		calls.Wait()
	}
}

func TestOverBudgetSpeaksTheOwnersLanguage(t *testing.T) {
	err := newWorld(t, "budget.dailyTokens = 10").ask("a/m")
	equal(t, "English", err.Error(), "budget.dailyTokens in manifests/settings.toml has too little left (0 of 10 tokens used today, and the call needs 263): it resets at midnight, or raise it")
	equal(t, "Chinese", strings.Contains(message.Of(err).In(message.TraditionalChinese), "今天已用 0 個"), true)
}

func TestAnAliasGivesThinkingWhereTheJobHasNone(t *testing.T) {
	w := newWorld(t, "models.deep = { id = 'a/m', thinking = 'high', extra.top_k = 5 }")
	for own, want := range map[string]string{"": "high", "low": "low"} {
		w.a.Forget()
		request := question()
		request.Thinking = own
		_, err := w.account("deep").Complete(t.Context(), request)
		equal(t, "error", err, nil)
		equal(t, "thinking", w.a.Calls()[0].Thinking, want)
		equal(t, "extra", strings.Contains(w.a.Calls()[0].Body, `"top_k":5`), true)
	}
}

// BenchmarkCallsDueTogether includes loopback, the fake's own work and the database's commits.
func BenchmarkCallsDueTogether(b *testing.B) {
	w := newWorld(b, "budget.dailyTokens = 2_000_000_000")
	b.ReportAllocs()
	b.ResetTimer()
	var calls sync.WaitGroup
	for range b.N {
		calls.Go(func() { equal(b, "error", w.ask("a/m"), nil) })
	}
	calls.Wait()
}
