package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

type usageInfo struct {
	Days          int            `json:"days"`
	Total         record.Tally   `json:"total"`
	ByKind        []record.Tally `json:"byKind"`
	ByJob         []record.Tally `json:"byJob"`
	ContextTokens int            `json:"contextTokens"`
	ContextCap    int            `json:"contextCap"`
	// BudgetUsed is what today's work has taken of budget.dailyTokens.
	BudgetUsed  int      `json:"budgetUsed"`
	DailyTokens int      `json:"dailyTokens"`
	Savings     []saving `json:"savings"`
}

type usage struct {
	Days string `arg:"" optional:"" default:"7" help:"How many days to look back, today included."`
}

func (u usage) Answer(ctx context.Context, c Caller) (Answer, error) {
	days, _ := strconv.Atoi(strings.TrimSuffix(u.Days, "d")) // no number is 0, which is refused
	info, err := c.usageOver(ctx, days)
	if err != nil {
		return Answer{}, err
	}
	answer := append(info.bars(), view.Fields{
		{Label: "Cached", Value: fmt.Sprintf("%s of %s", view.Number(info.Total.CachedTokens), view.Count(info.Total.InputTokens, "input token"))},
		{Label: "Calls saved", Value: fmt.Sprintf("%s of %s needed no model", view.Number(info.Total.Saved), view.Count(info.Total.Runs, "run"))},
		{Label: "Main session", Value: fullness(info.ContextTokens, info.ContextCap)},
		{Label: "Today's budget", Value: fullness(info.BudgetUsed, info.DailyTokens)},
	})
	if len(info.Savings) > 0 {
		answer = append(answer, view.Heading("What would save most"))
		for _, s := range info.Savings {
			answer = append(answer, view.Entry{Title: s.Job + ": " + s.Change, Lines: []string{s.Effect}})
		}
		answer = append(answer, view.Note("Ask for one in chat, and the bot proposes the change."))
	}
	return Answer{View: answer, JSON: info}, nil
}

func (c Caller) usageOver(ctx context.Context, days int) (usageInfo, error) {
	const century = 36_500
	if days < 1 || days > century {
		return usageInfo{}, errors.New("DAYS is a number of days, such as 1 or 30")
	}
	settings := c.Snapshot().Settings
	today := c.Now().In(settings.Zone)
	info := usageInfo{Days: days, ContextCap: settings.Chat.ContextTokens, DailyTokens: *settings.Budget.DailyTokens}
	byKind, byJob := map[string]record.Tally{}, map[string]record.Tally{}
	err := c.DB().Read(ctx, func(r *store.Reader) {
		info.ContextTokens, info.BudgetUsed = jobs.ContextTokens(r, settings, c.User), r.Charged(store.DayOf(today), "").Tokens
		for _, t := range r.Tallies(store.DayOf(today.AddDate(0, 0, 1-days))) {
			info.Total = info.Total.Plus(t)
			byKind[string(t.Kind)] = record.Tally{Kind: t.Kind}.Plus(t).Plus(byKind[string(t.Kind)])
			if t.Job != "" {
				byJob[t.Job] = t.Plus(byJob[t.Job])
			}
		}
	})
	info.Total = info.Total.Plus(record.Tally{})
	info.ByKind, info.ByJob = largestFirst(byKind), largestFirst(byJob)
	info.Savings = savings(c.Snapshot(), info.ByJob)
	return info, err
}

func largestFirst(tallies map[string]record.Tally) []record.Tally {
	sorted := slices.AppendSeq([]record.Tally{}, maps.Values(tallies))
	slices.SortFunc(sorted, func(a, b record.Tally) int {
		return cmp.Or(b.Tokens()-a.Tokens(), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Kind, b.Kind))
	})
	return sorted
}

func (u usageInfo) bars() view.View {
	const mostJobs = 12
	answer := view.View{view.Heading(fmt.Sprintf("Usage in %s: %s", view.Count(u.Days, "day"), view.Cost(u.Total.Usage)))}
	names := map[record.Kind]string{record.MainWork: "main-session jobs", record.IsolatedWork: "isolated jobs", record.MemoryWork: "summaries, vectors"}
	var kinds, jobBars view.Bars
	for _, t := range u.ByKind {
		kinds = append(kinds, view.Bar{Label: cmp.Or(names[t.Kind], string(t.Kind)), Amount: float64(t.Tokens()), Words: view.Cost(t.Usage)})
	}
	for _, t := range u.ByJob[:min(len(u.ByJob), mostJobs)] {
		jobBars = append(jobBars, view.Bar{Label: t.Job, Amount: float64(t.Tokens()), Words: view.Cost(t.Usage)})
	}
	if len(kinds) > 0 {
		answer = append(answer, kinds)
	}
	if len(jobBars) > 0 {
		answer = append(answer, view.Heading("By job"), jobBars)
	}
	if more := len(u.ByJob) - mostJobs; more > 0 {
		answer = append(answer, view.Note(fmt.Sprintf("… and %d more, which `vigil usage --json` lists", more)))
	}
	return answer
}
