package view

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// Count writes a number with its noun, in English, for the shell's own commands: "1 job", "1,200 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Number writes a number with commas.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Tokens says a number of tokens.
func Tokens(n int) message.Message { return message.New("amount.tokens", "count", n, "n", Number(n)) }

// Dollars says an amount with as many digits as it takes to show that it is not zero.
func Dollars(usd float64) message.Message {
	switch {
	case usd == 0 || usd >= 0.1:
		return message.Quote(fmt.Sprintf("$%.2f", usd))
	case usd < 0.0001:
		return message.New("amount.tiny")
	}
	return message.Quote(fmt.Sprintf("$%.4f", usd))
}

// Cost is CostWords in English.
func Cost(u record.Usage) string { return CostWords(u).String() }

// CostWords says tokens and money. A price that is unknown is said to be.
func CostWords(u record.Usage) message.Message {
	tokens := Tokens(u.Tokens())
	switch {
	case u.Tokens() == 0:
		return message.New("amount.nothing")
	case u.CostUSD == nil:
		return message.New("amount.unpriced", "tokens", tokens)
	case u.UnpricedTokens > 0:
		return message.New("amount.partlyPriced", "tokens", tokens, "cost", Dollars(*u.CostUSD), "unpriced", Number(u.UnpricedTokens))
	}
	return message.New("amount.priced", "tokens", tokens, "cost", Dollars(*u.CostUSD))
}

// Failure shows an error in a language.
func Failure(err error, language message.Language) View {
	return View{Entry{Tone: Bad, Title: message.New("cmd.failed").In(language), Lines: []string{message.Of(err).In(language)}}}
}
