// Package meter is the one way to a model. It holds every call to the budgets,
// tries fallbacks, hides secrets, and records what was spent.
package meter

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/plumbing/provider"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Meter is shared by all of a process's calls. It is safe for concurrent use.
type Meter struct {
	db     *store.DB
	client *provider.Client
	now    func() time.Time
	log    *slog.Logger

	mu sync.Mutex
	// inFlight is what this process has reserved and not yet settled. settled is closed, and replaced, when that falls.
	inFlight map[ledger]store.Charge
	settled  chan struct{}
}

// New returns a meter that keeps its books in db.
func New(db *store.DB, now func() time.Time, log *slog.Logger) *Meter {
	return &Meter{db: db, client: provider.NewClient(), now: now, log: log, inFlight: map[ledger]store.Charge{}, settled: make(chan struct{})}
}

// Close drops the idle connections to providers.
func (m *Meter) Close() { m.client.Close() }

// Models lists the ids that a model's provider offers, which costs nothing.
func (m *Meter) Models(ctx context.Context, snapshot *workspace.Snapshot, model workspace.Model) ([]string, error) {
	p, _, err := Reach(snapshot, model)
	if err != nil {
		return nil, err
	}
	return m.client.Models(ctx, p)
}

// Account is one piece of work's access to models. It is not safe for concurrent use.
type Account struct {
	*Meter
	Snapshot *workspace.Snapshot
	// Models are a model and its fallbacks. One that has failed is not tried again.
	Models []workspace.Model
	Kind   record.Kind
	// Job, if not empty, has a Budget of its own beside the settings'.
	Job    string
	Budget manifest.Budget
	// Exempt work is recorded, but no budget counts or stops it.
	Exempt bool

	// Spent is the total so far, and Answered the model that answered last.
	Spent    record.Usage
	Answered string
}

// Complete asks for the next message. Its error is an *OverBudget or a *fault.Error.
func (a *Account) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		request.Messages[i].Text = a.Snapshot.Env.Hide(request.Messages[i].Text)
	}
	var failures []*fault.Error
	for i, model := range a.Models {
		attempt, cancel := share(ctx, i < len(a.Models)-1)
		reply, err := a.complete(attempt, model, request)
		cancel()
		if err == nil {
			a.Models, a.Answered = a.Models[i:], model.ID
			return reply, nil
		}
		if _, over := errors.AsType[*OverBudget](err); over && failures == nil {
			return reply, err
		}
		if failures = append(failures, fault.Of(err)); ctx.Err() != nil {
			break
		}
	}
	return llm.Reply{}, combine(failures)
}

// share leaves half of the time for the fallbacks, so that a model that hangs does not take them with it.
func share(ctx context.Context, fallbacks bool) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && fallbacks {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}

// combine gives the first model's failure, and what else went wrong with its fallbacks.
func combine(failures []*fault.Error) *fault.Error {
	all := *failures[0]
	for _, f := range failures[1:] {
		if !strings.Contains(all.Cause, f.Cause) {
			all.Cause += "; then " + f.Cause
		}
		all.Passing, all.Rejected = all.Passing || f.Passing, all.Rejected && f.Rejected
	}
	return &all
}

func (a *Account) complete(ctx context.Context, model workspace.Model, request llm.Request) (reply llm.Reply, err error) {
	err = a.call(ctx, model, request.Tokens(), request.MaxOutputTokens, func(p provider.Provider, id string, output int) (llm.Usage, error) {
		request.Model, request.MaxOutputTokens = id, output
		reply, err = a.client.Complete(ctx, p, request)
		if err == nil && reply.Usage == (llm.Usage{}) {
			reply.Usage = llm.Usage{Input: request.Tokens(), Output: llm.Request{Messages: []llm.Message{reply.Message}}.Tokens()}
		}
		return reply.Usage, err
	})
	return reply, err
}

// Embed returns a vector for each text, from the settings' embedding model, which must be set.
func (a *Account) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	hidden, input := make([]string, len(texts)), 0
	for i, text := range texts {
		hidden[i] = a.Snapshot.Env.Hide(text)
		input += llm.Estimate(hidden[i])
	}
	err = a.call(ctx, *a.Snapshot.Settings.EmbeddingModel, input, 0, func(p provider.Provider, id string, _ int) (usage llm.Usage, err error) {
		if vectors, usage, err = a.client.Embed(ctx, p, id, hidden); err == nil && usage.Input == 0 {
			usage.Input = input
		}
		return usage, err
	})
	return vectors, err
}

// call reserves, calls and settles. ask is given the cap on output that the budgets allow.
func (a *Account) call(ctx context.Context, model workspace.Model, input, output int, ask func(provider.Provider, string, int) (llm.Usage, error)) error {
	p, id, err := Reach(a.Snapshot, model)
	if err != nil {
		return err
	}
	held, err := a.reserve(ctx, model, input, output)
	if err != nil {
		return err
	}
	usage, err := ask(p, id, held.output)
	spent := Cost(model, usage)
	a.Spent = a.Spent.Plus(spent)
	a.settle(ctx, held, spent, err)
	return err
}

// Reach returns how to call a model's provider, and the id by which that knows the model.
func Reach(snapshot *workspace.Snapshot, model workspace.Model) (p provider.Provider, id string, err error) {
	spec := model.Provider
	p = provider.Provider{BaseURL: spec.BaseURL, KeyEnv: spec.APIKeyEnv, Responses: spec.API == manifest.Responses, TokenCap: string(spec.TokenCap)}
	p.Name, id, _ = strings.Cut(model.ID, "/")
	if spec.APIKeyEnv != "" {
		p.Key, err = snapshot.Env.Need(spec.APIKeyEnv)
	}
	return p, id, err
}

// Cost prices a model's tokens. An unknown price is never taken for zero.
func Cost(model workspace.Model, u llm.Usage) record.Usage {
	p := model.Price
	if p == nil {
		return record.NewUsage(u.Input, u.Cached, u.Output, u.Input+u.Output, 0)
	}
	cached := p.Input
	if p.CachedInput != nil {
		cached = *p.CachedInput
	}
	usd := float64(u.Input-u.Cached)*p.Input + float64(u.Cached)*cached + float64(u.Output)*p.Output
	return record.NewUsage(u.Input, u.Cached, u.Output, 0, usd/1e6)
}
