package command

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

// saving is a change to one job that would make it cheaper.
type saving struct {
	Job    string `json:"job"`
	Change string `json:"change"`
	Effect string `json:"effect"`
	// share is roughly how much of the job's cost it would save, and weight that much of all the cost.
	share, weight float64
}

// savings returns the one or two changes that would have saved most: in money if every price is known, else in tokens.
func savings(snapshot *workspace.Snapshot, byJob []record.Tally) []saving {
	priced := !slices.ContainsFunc(byJob, func(t record.Tally) bool { return t.UnpricedTokens > 0 })
	all := []saving{}
	for _, t := range byJob {
		job := snapshot.Job(t.Job)
		if job == nil || !job.Spec.Enabled || t.Calls == 0 {
			continue
		}
		for _, s := range savingsOf(snapshot.Settings, job, t) {
			if s.Job, s.weight = job.ID, s.share*float64(t.Tokens()); priced {
				s.weight = s.share * t.KnownUSD()
			}
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b saving) int { return cmp.Compare(b.weight, a.weight) })
	return all[:min(len(all), 2)]
}

func savingsOf(settings *workspace.Settings, job *workspace.Job, t record.Tally) (found []saving) {
	if alias := settings.Cheaper(job); alias != "" {
		s := saving{Change: fmt.Sprintf("set model = %q", alias), Effect: "It took " + view.Cost(t.Usage) + " on a dearer model.", share: 0.5}
		if price := settings.Models[alias].Price; price != nil && t.KnownUSD() > 0 {
			would := (float64(t.InputTokens)*price.Input + float64(t.OutputTokens)*price.Output) / 1e6
			s.share, s.Effect = 1-would/t.KnownUSD(), fmt.Sprintf("The same tokens would have cost %s, not %s.", view.Dollars(would), view.Dollars(t.KnownUSD()))
		}
		if s.share > 0 {
			found = append(found, s)
		}
	}
	if job.Ungated() {
		change := "add a source and a when, or run it less often"
		if job.Spec.Payload.Kind == manifest.Heartbeat {
			change = `add a when, such as chat.idle < duration("2h") || len(watches) > 0, or beat less often`
		}
		found = append(found, saving{Change: change, share: 0.7, Effect: fmt.Sprintf("Every run calls the model, news or not: %s took %s.", view.Count(t.Calls, "call"), view.Cost(t.Usage))})
	}
	if job.NeedlesslyMain() {
		found = append(found, saving{
			Change: "make it an isolated agentTurn", share: 0.6,
			Effect: fmt.Sprintf("It seems to need no conversation, yet each call carries it: %s on average.", view.Count(t.InputTokens/t.Calls, "input token")),
		})
	}
	return found
}
