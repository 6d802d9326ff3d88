// Package scenario counts the tokens that the bot spends. It runs the bot in
// this process, against fakes, on a clock that it drives.
//
// The benchmark also copies this folder into the release's source, and builds
// it there, so that both builds live through the same days. It may therefore
// use only those names of other packages that the release has too.
package scenario

import (
	"context"
	"errors"

	"github.com/vigil/vigil/jobs/llmtest"
)

// Plan is one scenario, in a form that another process can be sent. Exactly one field is set.
type Plan struct {
	Day  *Day
	Week *Week
}

// Live runs the scenario. Its workspace is a new folder within scratch.
func (p Plan) Live(ctx context.Context, scratch string) (Result, error) {
	switch {
	case p.Day != nil:
		return p.Day.live(ctx, scratch)
	case p.Week != nil:
		return p.Week.live(ctx, scratch)
	}
	return Result{}, errors.New("the plan names no scenario")
}

// Summaries is the key in Result.Jobs for the rolling summaries, which belong to no job.
const Summaries = "rolling summaries"

// Result is the background work of a scenario: all but the owner's own chat.
type Result struct {
	// Jobs holds each job's cost, by id.
	Jobs map[string]Cost
	// Repeats is the cost of the turns that had nothing new to read.
	Repeats Cost
	// Posts counts the messages that reached Slack.
	Posts int
}

// Total is the cost of all background work.
func (r Result) Total() Cost {
	var total Cost
	for _, cost := range r.Jobs {
		total = total.plus(cost)
	}
	return total
}

// Floor is the cost of the calls that had something new to read.
func (r Result) Floor() Cost {
	total := r.Total()
	return Cost{Calls: total.Calls - r.Repeats.Calls, Tokens: total.Tokens - r.Repeats.Tokens}
}

// Cost is a number of model calls, and their input tokens.
type Cost struct{ Calls, Tokens int }

func (c Cost) plus(other Cost) Cost {
	return Cost{Calls: c.Calls + other.Calls, Tokens: c.Tokens + other.Tokens}
}

func costOf(calls ...llmtest.Call) Cost {
	cost := Cost{Calls: len(calls)}
	for _, call := range calls {
		cost.Tokens += call.Tokens
	}
	return cost
}
