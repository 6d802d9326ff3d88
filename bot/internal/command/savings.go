package command

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// maxSavings is how many jobs reuse is suggested to, and how many other changes are.
	maxSavings = 2
	// frequent is how many slots a day make reuse worth suggesting.
	frequent = 12
	// silenceSample is how many records are read to tell whether a model is mostly silent.
	silenceSample = 100
)

// saving is a change to one job, or to chat, that would make it cheaper. Each rests on the job's keys
// or its records, and none on a guess at what its words mean.
type saving struct {
	Job    string `json:"job,omitempty"`
	Change string `json:"change"`
	Effect string `json:"effect"`
	// share is roughly how much of the job's cost it would save, and weight that much of all the cost.
	share, weight float64
}

// savings returns the changes that would have saved most: in money if every price is known, else in tokens.
func (c Caller) savings(ctx context.Context, byJob []record.Tally) ([]saving, error) {
	priced := !slices.ContainsFunc(byJob, func(t record.Tally) bool { return t.UnpricedTokens > 0 })
	var reuses, others []saving
	for _, t := range byJob {
		job := c.Snapshot().Job(t.Job)
		if job == nil || !job.Spec.Enabled || t.Calls == 0 {
			continue
		}
		reuse, err := c.byReuse(ctx, job)
		if err != nil {
			return nil, err
		}
		spent := float64(t.Tokens())
		if priced {
			spent = t.KnownUSD()
		}
		weighed := func(s saving) saving {
			s.Job = job.ID
			s.weight = s.share * spent
			return s
		}
		reuses = append(reuses, weighed(reuse))
		others = append(others, weighed(c.byCheaperModel(job, t)), weighed(c.byCondition(job, t)))
	}
	// Reuse comes first, since it is one key and changes nothing that a job says.
	return append(heaviest(reuses), heaviest(others)...), nil
}

// heaviest returns the few that would save most, and none that would save nothing.
func heaviest(all []saving) []saving {
	all = slices.DeleteFunc(all, func(s saving) bool { return s.share <= 0 })
	slices.SortStableFunc(all, func(a, b saving) int { return cmp.Compare(b.weight, a.weight) })
	return append([]saving{}, all[:min(len(all), maxSavings)]...)
}

func (c Caller) byCheaperModel(job *workspace.Job, t record.Tally) saving {
	settings := c.Snapshot().Settings
	alias := settings.Cheaper(job)
	if alias == "" {
		return saving{}
	}
	change := c.say(message.New("usage.cheaper", "alias", strconv.Quote(alias)))
	price := settings.Models[alias].Price
	if price == nil || t.KnownUSD() == 0 {
		return saving{Change: change, Effect: c.say(message.New("usage.tookOnDearer", "cost", view.CostWords(t.Usage))), share: 0.5}
	}
	would := (float64(t.InputTokens)*price.Input + float64(t.OutputTokens)*price.Output) / 1e6
	effect := message.New("usage.wouldHaveCost", "would", view.Dollars(would), "did", view.Dollars(t.KnownUSD()))
	return saving{Change: change, Effect: c.say(effect), share: 1 - would/t.KnownUSD()}
}

func (c Caller) byCondition(job *workspace.Job, t record.Tally) saving {
	if !job.Ungated() || job.Spec.Reuse > 0 {
		return saving{}
	}
	change := message.New("usage.gate")
	if job.Spec.Payload.Kind == manifest.Heartbeat {
		change = message.New("usage.gateHeartbeat")
	}
	effect := message.New("usage.everyRunCalls", "count", t.Calls, "n", view.Number(t.Calls), "cost", view.CostWords(t.Usage))
	return saving{Change: c.say(change), Effect: c.say(effect), share: 0.7}
}

// byReuse suggests reuse to a frequent job whose model has lately had nothing to tell in most turns.
func (c Caller) byReuse(ctx context.Context, job *workspace.Job) (saving, error) {
	if job.Spec.Reuse > 0 || job.Schedule == nil || job.Schedule.MaxPerDay() < frequent {
		return saving{}, nil
	}
	jobStatus, err := c.Reports().JobStatus(ctx, job.ID, silenceSample)
	var turns, silent int
	for _, run := range jobStatus.Runs {
		if run.Outcome == record.Silent && run.Reason == record.Model {
			silent++
			turns++
		} else if run.Tokens() > 0 {
			turns++
		}
	}
	if err != nil || 2*silent <= turns {
		return saving{}, err
	}
	effect := message.New("usage.mostlySilent", "silent", silent, "turns", turns)
	return saving{Change: c.say(message.New("usage.reuse")), Effect: c.say(effect), share: float64(silent) / float64(turns)}, nil
}

// worthOfSaved estimates what the runs that needed no model would have cost, each at the
// average of its job's other runs. A job with no other run in the same days adds nothing.
func worthOfSaved(byJob []record.Tally) record.Usage {
	worth := record.NewUsage(0, 0, 0, 0, 0)
	for _, t := range byJob {
		paid := t.Runs - t.Saved
		if paid <= 0 {
			continue
		}
		ratio := float64(t.Saved) / float64(paid)
		scaled := func(tokens int) int { return int(float64(tokens) * ratio) }
		unpriced := scaled(t.UnpricedTokens)
		if t.CostUSD == nil {
			unpriced = scaled(t.InputTokens) + scaled(t.OutputTokens)
		}
		worth = worth.Plus(record.NewUsage(scaled(t.InputTokens), scaled(t.CachedTokens), scaled(t.OutputTokens), unpriced, t.KnownUSD()*ratio))
	}
	return worth
}
