package meter

import (
	"context"
	"fmt"
	"math"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// leastOutput is the smallest cap under which a call is still worth making.
const leastOutput = 256

// OverBudget says that a call was not made, since a budget has too little left.
type OverBudget struct {
	// Job is the job whose own budget it is, or empty for the settings'.
	Job string
	Day store.Day
	// Key is dailyTokens or dailyUSD.
	Key     string
	figures string
}

func (e *OverBudget) Error() string {
	path := workspace.SettingsPath
	if e.Job != "" {
		path = "manifests/" + e.Job + ".toml"
	}
	return fmt.Sprintf("budget.%s in %s has too little left (%s): it resets at midnight, or raise it", e.Key, path, e.figures)
}

// ledger is one day of one budget. The settings' has no job.
type ledger struct {
	day store.Day
	job string
}

// reservation is what a call in flight holds.
type reservation struct {
	day     store.Day
	ledgers []ledger
	charge  store.Charge
	output  int
}

// reserve charges a call's input and its cap on output before it is made. Where
// only other calls' reservations stand in the way it waits for them to be settled,
// since most give back nearly all. With none in flight it lowers the cap.
func (a *Account) reserve(ctx context.Context, model workspace.Model, input, output int) (reservation, error) {
	held := reservation{day: store.DayOf(a.now().In(a.Snapshot.Settings.Zone)), output: output}
	if a.Exempt {
		return held, nil
	}
	if held.ledgers = []ledger{{day: held.day}}; a.Job != "" {
		held.ledgers = append(held.ledgers, ledger{held.day, a.Job})
	}
	for {
		settled, over, err := a.tryReserve(ctx, &held, model, input, output)
		switch {
		case err != nil:
			return held, &fault.Error{Cause: err.Error(), Cure: "check the disk and the database", Passing: true, Err: err}
		case over == nil:
			return held, nil
		case settled == nil:
			return held, over
		}
		select {
		case <-settled:
		case <-ctx.Done():
			return held, over
		}
	}
}

// tryReserve returns, with a refusal that may not last, a channel to wait on.
func (a *Account) tryReserve(ctx context.Context, held *reservation, model workspace.Model, input, output int) (settled chan struct{}, over *OverBudget, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	held.output = output
	err = a.db.Write(ctx, func(w *store.Tx) {
		for _, l := range held.ledgers {
			budget, charged, flying := a.budgetOf(l), w.Charged(l.day, l.job), a.inFlight[l]
			fits, key := room(budget, charged, model, input)
			if fits >= output {
				continue
			}
			if atBest, _ := room(budget, charged.Plus(flying, -1), model, input); atBest >= min(output, leastOutput) {
				if flying.Tokens == 0 {
					held.output = min(held.output, fits)
					continue
				}
				settled = a.settled
			}
			over = &OverBudget{Job: l.job, Day: l.day, Key: key, figures: figures(budget, key, charged, model, input+min(output, leastOutput))}
			return
		}
		held.charge = chargeOf(Cost(model, llm.Usage{Input: input, Output: held.output}))
		for _, l := range held.ledgers {
			w.AddCharge(l.day, l.job, held.charge)
		}
	})
	if err == nil && over == nil {
		a.fly(*held, +1)
	}
	return settled, over, err
}

func (a *Account) budgetOf(l ledger) manifest.Budget {
	if l.job == "" {
		return a.Snapshot.Settings.Budget
	}
	return a.Budget
}

func (m *Meter) fly(held reservation, sign int) {
	for _, l := range held.ledgers {
		if m.inFlight[l] = m.inFlight[l].Plus(held.charge, sign); m.inFlight[l].Tokens == 0 {
			delete(m.inFlight, l)
		}
	}
}

// room returns how many tokens of output a budget allows after the input, and the key that says so.
func room(budget manifest.Budget, charged store.Charge, model workspace.Model, input int) (output int, key string) {
	output, key = math.MaxInt32, "dailyTokens"
	if budget.DailyTokens != nil {
		output = *budget.DailyTokens - charged.Tokens - input
	}
	if budget.DailyUSD == nil {
		return output, key
	}
	left := *budget.DailyUSD - charged.USD - Cost(model, llm.Usage{Input: input}).KnownUSD()
	if model.Price == nil || left < 0 {
		return -1, "dailyUSD"
	}
	if affordable := left * 1e6 / model.Price.Output; affordable < float64(output) {
		return int(affordable), "dailyUSD"
	}
	return output, key
}

func figures(budget manifest.Budget, key string, charged store.Charge, model workspace.Model, needed int) string {
	switch {
	case key == "dailyTokens":
		return fmt.Sprintf("%d of %d tokens used today, and the call needs %d", charged.Tokens, *budget.DailyTokens, needed)
	case model.Price == nil:
		return model.ID + " has no price"
	}
	return fmt.Sprintf("$%.4f of $%g used today", charged.USD, *budget.DailyUSD)
}

func chargeOf(u record.Usage) store.Charge {
	return store.Charge{Tokens: u.Tokens(), USD: u.KnownUSD()}
}

// settle puts what was spent in the reservation's place. A call that may have been billed with no word of how much keeps its reservation.
func (a *Account) settle(ctx context.Context, held reservation, spent record.Usage, callErr error) {
	refund := chargeOf(spent).Plus(held.charge, -1)
	if callErr != nil && fault.Of(callErr).Unclear {
		refund = store.Charge{}
	}
	err := a.db.Write(context.WithoutCancel(ctx), func(w *store.Tx) {
		for _, l := range held.ledgers {
			w.AddCharge(l.day, l.job, refund)
		}
		if spent.Tokens() > 0 {
			w.AddTally(held.day, record.Tally{Job: a.Job, Kind: a.Kind, Calls: 1, Usage: spent})
		}
	})
	if err != nil {
		a.log.Error("a model call's usage was not recorded, and its reservation stays charged", "error", err)
	}
	if held.ledgers == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fly(held, -1)
	close(a.settled)
	a.settled = make(chan struct{})
}
