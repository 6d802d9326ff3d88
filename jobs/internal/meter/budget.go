package meter

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// leastOutput is the smallest cap under which a call is still worth making.
	leastOutput = 256
	// headroom is the part of what its calls hold that a provider must leave free, so that calls that hang on it stop no other.
	headroom = 0.25
	// lostInFull is how many lost answers in a row keep their whole reservations.
	lostInFull = 3
)

// OverBudget says that a call was not made, since a budget has too little left.
type OverBudget struct {
	// Job is the job whose own budget it is, or empty for the settings'.
	Job string
	Day store.Day
	// Key is dailyTokens or dailyUSD.
	Key     string
	figures message.Message
}

// Message says which budget it is, how much of it is used, and what to do.
func (e *OverBudget) Message() message.Message {
	path := workspace.SettingsPath
	if e.Job != "" {
		path = workspace.ManifestPath(e.Job)
	}
	return message.New("meter.overBudget", "key", e.Key, "path", path, "figures", e.figures)
}

func (e *OverBudget) Error() string { return e.Message().String() }

// ledger is one day of one budget. The settings' has no job.
type ledger struct {
	day store.Day
	job string
}

// reservation is what a call in flight holds.
type reservation struct {
	provider string
	model    workspace.Model
	day      store.Day
	// ledgers are the budgets that limit the call. Each is charged the cost of most.
	ledgers []ledger
	most    llm.Usage
	charge  store.Charge
}

// reserve charges the most that a call may use, durably, before it is made. Where other calls'
// reservations stand in the way it waits for them to be settled, since most give back nearly all.
// Otherwise it lowers the cap on output to what is left.
func (a *Account) reserve(ctx context.Context, provider string, model workspace.Model, most llm.Usage) (*reservation, error) {
	held := &reservation{provider: provider, model: model, day: store.DayOf(a.now().In(a.Snapshot.Settings.Zone)), most: most}
	if a.Exempt {
		return held, nil
	}
	held.ledgers = []ledger{{day: held.day}}
	if a.Job != "" && (a.Budget.DailyTokens != nil || a.Budget.DailyUSD != nil) {
		held.ledgers = append(held.ledgers, ledger{held.day, a.Job})
	}
	settled, err := a.tryReserve(ctx, held, most)
	if settled == nil {
		return held, err
	}
	leave, err := a.budgetLine.Enter(ctx, provider, 1)
	if err != nil {
		return nil, noRoom(err)
	}
	defer leave()
	for settled != nil {
		select {
		case <-settled:
			settled, err = a.tryReserve(ctx, held, most)
		case <-ctx.Done():
			return nil, noRoom(ctx.Err())
		}
	}
	return held, err
}

// noRoom describes a call whose context ended while others held the budget.
func noRoom(err error) error {
	return fault.Error{Retryable: true, Err: err}.Saying(message.New("meter.noRoom"), message.New("meter.cure.budget"))
}

// tryReserve makes the reservation, or returns either an error or a channel on which to wait before trying again.
func (a *Account) tryReserve(ctx context.Context, held *reservation, most llm.Usage) (settled <-chan struct{}, refusal error) {
	err := a.db.Write(ctx, func(w *store.Tx) {
		a.inFlight.remove(held) // A change may be run again, if the commit that it shared fails.
		held.most = most
		for _, l := range held.ledgers {
			settled, refusal = a.fit(held, l, w.Charged(l.day, l.job))
			if settled != nil || refusal != nil {
				return
			}
		}
		held.charge = chargeOf(Cost(held.model, held.most))
		for _, l := range held.ledgers {
			w.AddCharge(l.day, l.job, held.charge)
		}
		a.inFlight.add(held)
	})
	if err != nil {
		a.inFlight.remove(held)
		return nil, fault.Error{Retryable: true, Err: err}.Saying(message.Of(err), message.New("meter.cure.database"))
	}
	return settled, refusal
}

// fit makes a reservation fit one ledger, by lowering its cap on output if need be.
// If it cannot, it returns a channel on which to wait, or an *OverBudget.
func (a *Account) fit(held *reservation, l ledger, charged store.Charge) (<-chan struct{}, error) {
	budget := a.Budget
	if l.job == "" {
		budget = a.Snapshot.Settings.Budget
	}
	flying := a.inFlight.on(l, held.provider)
	keptFree := store.Charge{Tokens: int(float64(flying.own.Tokens) * headroom), USD: flying.own.USD * headroom}
	fits, _ := held.room(budget, charged.Plus(keptFree, 1))
	used := charged.Plus(flying.all, -1)
	atBest, key := held.room(budget, used)
	least := min(held.most.Output, leastOutput)
	switch {
	case fits >= held.most.Output:
		return nil, nil
	case atBest < least:
		return nil, &OverBudget{Job: l.job, Day: l.day, Key: key, figures: held.figures(budget, key, used)}
	case flying.own.Tokens == 0 && fits >= least: // It does not wait for another provider, which may hang.
		held.most.Output = fits
		return nil, nil
	}
	return flying.settled, nil
}

// room returns how many tokens of output a budget allows after the call's input, and the key that says so.
func (r *reservation) room(budget manifest.Budget, charged store.Charge) (output int, key string) {
	output, key = math.MaxInt32, "dailyTokens"
	if budget.DailyTokens != nil {
		output = *budget.DailyTokens - charged.Tokens - r.most.Input
	}
	if budget.DailyUSD == nil {
		return output, key
	}
	left := *budget.DailyUSD - charged.USD - r.inputCharge().USD
	if r.model.Price == nil || left < 0 {
		return -1, "dailyUSD"
	}
	if affordable := left * 1e6 / r.model.Price.Output; affordable < float64(output) {
		return int(affordable), "dailyUSD"
	}
	return output, key
}

// inputCharge is the charge for the call with no output.
func (r *reservation) inputCharge() store.Charge {
	input := r.most
	input.Output = 0
	return chargeOf(Cost(r.model, input))
}

func (r *reservation) figures(budget manifest.Budget, key string, used store.Charge) message.Message {
	switch {
	case key == "dailyTokens":
		return message.New("meter.tokensUsed", "used", used.Tokens, "budget", *budget.DailyTokens, "needed", r.most.Input+min(r.most.Output, leastOutput))
	case r.model.Price == nil:
		return message.New("meter.noPrice", "model", r.model.ID)
	}
	return message.New("meter.dollarsUsed", "used", fmt.Sprintf("$%.4f", max(used.USD, 0)), "budget", fmt.Sprintf("$%g", *budget.DailyUSD))
}

func chargeOf(u record.Usage) store.Charge {
	return store.Charge{Tokens: u.Tokens(), USD: u.KnownUSD()}
}

// owed returns what stays charged for a call. One that a model likely worked on, with no word of how much, keeps
// its reservation. Many of those in a row are more likely an outage, so the later ones cost only their input.
func (m *Meter) owed(held *reservation, spent record.Usage, callErr error) store.Charge {
	m.mu.Lock()
	defer m.mu.Unlock()
	if spent.Tokens() > 0 {
		delete(m.lost, held.model.ID)
	}
	if spent.Tokens() > 0 || callErr == nil || !fault.Of(callErr).Ambiguous {
		return chargeOf(spent)
	}
	m.lost[held.model.ID]++
	if m.lost[held.model.ID] > lostInFull {
		return held.inputCharge()
	}
	return held.charge
}

// reconcile puts what is owed in the reservation's place, and records what was spent.
func (a *Account) reconcile(ctx context.Context, held *reservation, spent record.Usage, callErr error) {
	if a.Exempt && spent.Tokens() == 0 {
		return
	}
	owed := a.owed(held, spent, callErr)
	// A job with no budget has its day's charge kept all the same, for when it gets one.
	unreserved := !a.Exempt && a.Job != "" && !slices.Contains(held.ledgers, ledger{held.day, a.Job})
	err := a.db.Write(context.WithoutCancel(ctx), func(w *store.Tx) {
		for _, l := range held.ledgers {
			w.AddCharge(l.day, l.job, owed.Plus(held.charge, -1))
		}
		if unreserved && owed.Tokens > 0 {
			w.AddCharge(held.day, a.Job, owed)
		}
		if spent.Tokens() > 0 {
			w.AddTally(held.day, record.Tally{Job: a.Job, Kind: a.Kind, Calls: 1, Usage: spent})
		}
		a.inFlight.remove(held)
	})
	if err != nil {
		a.inFlight.remove(held)
		a.log.Error("a model call's usage was not recorded, and its reservation stays charged", "error", err)
	}
}
