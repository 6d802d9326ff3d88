package main

import "github.com/vigil/vigil/jobs/llmtest"

// summaries is the key in spending.jobs for the rolling summaries, which belong to no job.
const summaries = "rolling summaries"

// spending is the background work of a day or a week: all but the owner's own chat.
type spending struct {
	// jobs holds each job's cost, by id.
	jobs map[string]cost
	// repeats is the cost of the turns that had nothing new to read.
	repeats cost
	// posts counts the messages that reached Slack.
	posts int
}

func (s spending) total() cost {
	var total cost
	for _, job := range s.jobs {
		total = total.plus(job)
	}
	return total
}

// floor is the cost of the calls that had something new to read.
func (s spending) floor() cost {
	total := s.total()
	return cost{calls: total.calls - s.repeats.calls, tokens: total.tokens - s.repeats.tokens}
}

// cost is a number of model calls, and their input tokens.
type cost struct{ calls, tokens int }

func (c cost) plus(other cost) cost {
	return cost{calls: c.calls + other.calls, tokens: c.tokens + other.tokens}
}

func costOf(calls ...llmtest.Call) cost {
	total := cost{calls: len(calls)}
	for _, call := range calls {
		total.tokens += call.Tokens
	}
	return total
}

// backgroundTable starts the table of what today's build spends unasked.
func backgroundTable() table {
	t := table{title: "Background calls and input tokens"}
	t.add("", "Today", "Floor", "Today over the floor")
	return t
}

// addCounts adds a row to a backgroundTable.
func (t *table) addCounts(label string, spent, floor int) {
	t.add(label, number(spent), number(floor), ratio(spent, floor))
}

func (t *table) addCost(label string, c cost) {
	t.add(label, number(c.calls), number(c.tokens))
}
