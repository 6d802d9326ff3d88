package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

type usageInfo struct {
	Days          int            `json:"days"`
	Total         record.Tally   `json:"total"`
	ByKind        []record.Tally `json:"byKind"`
	ByJob         []record.Tally `json:"byJob"`
	ContextTokens int            `json:"contextTokens"`
	ContextCap    int            `json:"contextCap"`
	// BudgetUsed is what today's work has taken of budget.dailyTokens.
	BudgetUsed  int `json:"budgetUsed"`
	DailyTokens int `json:"dailyTokens"`
	// Saved estimates what the runs that needed no model would have cost.
	Saved   record.Usage `json:"saved"`
	Savings []saving     `json:"savings"`
	Chat    *chatUsage   `json:"chat,omitempty"`
}

type usage struct {
	Days string `arg:"" optional:"" default:"7" help:"How many days to look back, today included."`
}

func (u usage) Answer(ctx context.Context, c Caller) (Answer, error) {
	const century = 36_500
	days, err := strconv.Atoi(strings.TrimSuffix(u.Days, "d"))
	if err != nil || days < 1 || days > century {
		return Answer{}, message.Error("usage.badDays")
	}
	info, err := c.usageOver(ctx, days)
	if err != nil {
		return Answer{}, err
	}
	info.ContextTokens, err = c.Conversations().SessionTokens(ctx, c.User)
	if err != nil {
		return Answer{}, err
	}
	info.Savings, err = c.savings(ctx, info.ByJob)
	if err != nil {
		return Answer{}, err
	}
	daily, err := c.Reports().DailyTokens(ctx, c.firstOf(days))
	if err != nil {
		return Answer{}, err
	}
	answer := c.usageBars(info)
	if len(daily) > 1 {
		answer = append(answer, view.Chart{Title: c.say(message.New("usage.byDay")), Points: daily})
	}
	answer = append(answer, c.usageFields(info))
	info.Chat = c.chatUsageOf(info)
	answer = append(answer, c.chatView(info.Chat)...)
	return Answer{View: append(answer, c.savingsView(info)...), JSON: info}, nil
}

func (c Caller) savingsView(u usageInfo) view.View {
	var entries view.View
	add := func(subject message.Message, s saving) {
		entries = append(entries, view.Entry{Title: c.say(titled(subject, message.Quote(s.Change))), Lines: []string{s.Effect}})
	}
	for _, s := range u.Savings {
		add(message.Quote(s.Job), s)
	}
	if u.Chat != nil {
		for _, s := range u.Chat.Savings {
			add(workLabel(record.ChatWork), s)
		}
	}
	if entries == nil {
		return nil
	}
	return slices.Concat(view.View{c.heading(message.New("usage.savings"))}, entries, view.View{c.note(message.New("usage.askInChat"))})
}

func (c Caller) usageFields(u usageInfo) view.Fields {
	total := u.Total
	input := message.New("amount.inputTokens", "count", total.InputTokens, "n", view.Number(total.InputTokens))
	saved := message.New("usage.savedOf", "saved", view.Number(total.Saved), "count", total.Runs, "n", view.Number(total.Runs))
	fields := view.Fields{
		c.field(message.New("usage.cached"), message.New("usage.cachedOf", "cached", view.Number(total.CachedTokens), "input", input)),
		c.field(message.New("usage.callsSaved"), saved),
	}
	if u.Saved.Tokens() > 0 {
		fields = append(fields, c.field(message.New("usage.worth"), view.CostWords(u.Saved)))
	}
	return append(fields,
		c.field(message.New("usage.mainSession"), fullness(u.ContextTokens, u.ContextCap)),
		c.field(message.New("usage.budget"), fullness(u.BudgetUsed, u.DailyTokens)))
}

// firstOf returns a time on the first of the last days, today included.
func (c Caller) firstOf(days int) time.Time {
	return c.Now().In(c.Snapshot().Settings.Zone).AddDate(0, 0, 1-days)
}

// usageOver adds up the last days, today included.
func (c Caller) usageOver(ctx context.Context, days int) (usageInfo, error) {
	settings := c.Snapshot().Settings
	spending, err := c.Reports().Spending(ctx, c.firstOf(days))
	info := usageInfo{Days: days, ContextCap: settings.Chat.ContextTokens, BudgetUsed: spending.BudgetUsed, DailyTokens: *settings.Budget.DailyTokens}
	info.Total.Usage = record.NewUsage(0, 0, 0, 0, 0)
	byKind := map[string]record.Tally{}
	byJob := map[string]record.Tally{}
	for _, t := range spending.Tallies {
		info.Total = info.Total.Plus(t)
		byKind[string(t.Kind)] = record.Tally{Kind: t.Kind}.Plus(t).Plus(byKind[string(t.Kind)])
		if t.Job != "" {
			byJob[t.Job] = t.Plus(byJob[t.Job])
		}
	}
	info.ByKind = largestFirst(byKind)
	info.ByJob = largestFirst(byJob)
	info.Saved = worthOfSaved(info.ByJob)
	return info, err
}

func largestFirst(tallies map[string]record.Tally) []record.Tally {
	sorted := slices.AppendSeq([]record.Tally{}, maps.Values(tallies))
	slices.SortFunc(sorted, func(a, b record.Tally) int {
		return cmp.Or(b.Tokens()-a.Tokens(), cmp.Compare(a.Job, b.Job), cmp.Compare(a.Kind, b.Kind))
	})
	return sorted
}

func (c Caller) usageBars(u usageInfo) view.View {
	const maxJobs = 12
	answer := view.View{c.heading(message.New("usage.title", "count", u.Days, "n", view.Number(u.Days), "cost", view.CostWords(u.Total.Usage)))}
	var kinds, jobBars view.Bars
	for _, t := range u.ByKind {
		kinds = append(kinds, view.Bar{Label: c.say(workLabel(t.Kind)), Amount: float64(t.Tokens()), Words: c.say(view.CostWords(t.Usage))})
	}
	for _, t := range u.ByJob[:min(len(u.ByJob), maxJobs)] {
		jobBars = append(jobBars, view.Bar{Label: t.Job, Amount: float64(t.Tokens()), Words: c.say(view.CostWords(t.Usage))})
	}
	if len(kinds) > 0 {
		answer = append(answer, kinds)
	}
	if len(jobBars) > 0 {
		answer = append(answer, c.heading(message.New("usage.byJob")), jobBars)
	}
	if more := len(u.ByJob) - maxJobs; more > 0 {
		answer = append(answer, c.note(message.New("usage.more", "count", more)))
	}
	return answer
}
