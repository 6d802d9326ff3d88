package view

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/vigil/vigil/jobs/record"
)

// Count writes a number with its noun: "1 job", "1,200 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes a number with commas.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Dollars writes an amount with as many digits as it takes to show that it is not zero.
func Dollars(usd float64) string {
	switch {
	case usd == 0 || usd >= 0.1:
		return fmt.Sprintf("$%.2f", usd)
	case usd < 0.0001:
		return "under $0.0001"
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Cost writes tokens and money. A price that is unknown is said to be.
func Cost(u record.Usage) string {
	switch tokens := Count(u.Tokens(), "token"); {
	case u.Tokens() == 0:
		return "nothing"
	case u.CostUSD == nil:
		return tokens + ", price unknown"
	case u.UnpricedTokens > 0:
		return tokens + ", " + Dollars(*u.CostUSD) + " and " + Number(u.UnpricedTokens) + " at an unknown price"
	default:
		return tokens + ", " + Dollars(*u.CostUSD)
	}
}

// Moment writes a time in its own zone, with only as much as tells it from now.
func Moment(t, now time.Time) string {
	clock := t.Format("15:04")
	if t.Second() != 0 {
		clock = t.Format(time.TimeOnly)
	}
	now = now.In(t.Location())
	for days, name := range map[int]string{-1: "yesterday", 0: "today", 1: "tomorrow"} {
		if now.AddDate(0, 0, days).Format(time.DateOnly) == t.Format(time.DateOnly) {
			return name + " " + clock
		}
	}
	return t.Format("Mon 2006-01-02 ") + clock
}

// Failure shows an error.
func Failure(err error) View {
	return View{Entry{Tone: Bad, Title: "That did not work", Lines: []string{err.Error()}}}
}
