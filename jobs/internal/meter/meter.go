// Package meter is the one way to a model. It holds every call to the budgets and to
// its provider's bound, tries fallbacks, redacts secrets, and records what was spent.
package meter

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llm/openai"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// Meter is shared by all of a process's calls. It is safe for concurrent use.
type Meter struct {
	// Watch is told of each model that has answered, with no failure, and of each that failed before it. Set it before the first call.
	Watch func(ctx context.Context, snapshot *workspace.Snapshot, model string, failure *fault.Error)

	db     *store.DB
	client *openai.Client
	web    *web.Client
	now    func() time.Time
	log    *slog.Logger

	// These are keyed by provider. calls and exemptCalls bound the calls under way, and
	// budgetLine has those that wait for room in a budget ask for it one at a time.
	calls, exemptCalls, budgetLine limit.Group
	// searches is keyed by search service.
	searches limit.Group

	inFlight inFlight
	backoffs backoffs

	mu sync.Mutex
	// lost counts, by model, the answers that were lost since it last gave one.
	lost map[string]int
}

// New returns a meter that keeps its books in db.
func New(db *store.DB, now func() time.Time, log *slog.Logger) *Meter {
	return &Meter{
		Watch: func(context.Context, *workspace.Snapshot, string, *fault.Error) {},
		db:    db, client: openai.NewClient(), web: web.NewClient(), now: now, log: log, backoffs: backoffs{now: now}, lost: map[string]int{}}
}

// Close drops the idle connections to providers.
func (m *Meter) Close() {
	m.client.Close()
	m.web.Close()
}

// Models lists the ids that a model's provider offers, which costs nothing.
func (m *Meter) Models(ctx context.Context, snapshot *workspace.Snapshot, model workspace.Model) ([]string, error) {
	p, _, err := reach(snapshot, model)
	if err != nil {
		return nil, err
	}
	return m.client.Models(ctx, p)
}

// Account is one piece of work's access to models. Search and Embed may be called
// concurrently. Read its fields only while no call is under way.
type Account struct {
	*Meter
	Snapshot *workspace.Snapshot
	// Models are a model and its fallbacks. One that has failed is not tried again.
	Models []workspace.Model
	Kind   record.Kind
	// Job, if not empty, has a Budget of its own beside the settings'.
	Job    string
	Budget manifest.Budget
	// Exempt work is recorded, but no budget counts or stops it. It waits for no other work, and for no backoff.
	Exempt bool

	// Spent is the total so far, and Answered the model that answered last.
	Spent    record.Usage
	Answered string

	spending sync.Mutex
}

// sender makes one request to the model that its provider knows by this id, with the cap on output that the budgets allow.
type sender func(p openai.Provider, id string, maxOutput int) (llm.Usage, error)

// call waits for its turn at the provider, reserves the most that it may use, sends, and settles.
func (a *Account) call(ctx context.Context, model workspace.Model, most llm.Usage, send sender) (err error) {
	p, id, err := reach(a.Snapshot, model)
	if err != nil {
		return err
	}
	line := &a.calls
	if a.Exempt {
		line = &a.exemptCalls
	}
	leave, err := line.Enter(ctx, p.Name, max(model.Provider.Concurrency, 1))
	if err != nil {
		return noTurn(p.Name, err)
	}
	defer leave()
	if !a.Exempt {
		endTrial, err := a.backoffs.admit(ctx, p)
		if err != nil {
			return err
		}
		defer endTrial()
	}
	held, err := a.reserve(ctx, p.Name, model, most)
	if err != nil {
		return err
	}
	usage, err := send(p, id, held.most.Output)
	a.backoffs.record(p, err)
	spent := Cost(model, usage)
	a.spending.Lock()
	a.Spent = a.Spent.Plus(spent)
	a.spending.Unlock()
	a.reconcile(ctx, held, spent, err)
	return err
}

// noTurn describes a call whose context ended while it waited for others.
func noTurn(name string, err error) error {
	return fault.Error{Retryable: true, Err: err}.Saying(
		message.New("meter.noTurn", "provider", name),
		message.New("meter.cure.concurrency", "provider", name))
}

// reach returns how to call a model's provider, and the id by which that knows the model.
func reach(snapshot *workspace.Snapshot, model workspace.Model) (p openai.Provider, id string, err error) {
	spec := model.Provider
	p = openai.Provider{
		BaseURL:   spec.BaseURL,
		KeyEnv:    spec.APIKeyEnv,
		Responses: spec.API == manifest.Responses,
		TokenCap:  string(spec.TokenCap),
		Redact:    snapshot.Env.Redact,
	}
	p.Name, id, _ = strings.Cut(model.ID, "/")
	if spec.APIKeyEnv != "" {
		p.Key, err = snapshot.Env.Need(spec.APIKeyEnv)
	}
	if err == nil && spec.Headers != nil {
		p.Headers, err = snapshot.Env.ExpandAll(*spec.Headers)
	}
	return p, id, err
}

const (
	// cacheWriteFactor times the price of input is that of a write to the cache, where the settings give none.
	cacheWriteFactor = 1.25
	// searchFee is what OpenAI asks for a hosted search, in dollars, beside its tokens.
	searchFee = 0.01
)

// Cost prices a model's tokens, unless the provider has reported their cost. An unknown price is never taken for zero.
func Cost(model workspace.Model, u llm.Usage) record.Usage {
	if u.USD != nil {
		return record.NewUsage(u.Input, u.Cached, u.Output, 0, *u.USD)
	}
	p := model.Price
	if p == nil {
		return record.NewUsage(u.Input, u.Cached, u.Output, u.Input+u.Output, 0)
	}
	cached, written := p.Input, p.Input*cacheWriteFactor
	if p.CachedInput != nil {
		cached = *p.CachedInput
	}
	if p.CacheWrite != nil {
		written = *p.CacheWrite
	}
	perMillion := float64(u.Input-u.Cached-u.CacheWritten)*p.Input +
		float64(u.Cached)*cached +
		float64(u.CacheWritten)*written +
		float64(u.Output)*p.Output
	return record.NewUsage(u.Input, u.Cached, u.Output, 0, perMillion/1e6+float64(u.Searches)*searchFee)
}
