package cond

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
)

func TestNumber(t *testing.T) {
	for text, want := range map[string]any{
		"$1,299": 1299, "NT$ 39.5 起": 39.5, "-3.2%": -3.2, "１，２９９．５元": 1299.5, "1.299,00 €": 1299, "1,234,567.89": 1234567.89,
		" 42\n": 42, "1e3": 1000.0, "1.299": 1.299, "1,299": 1299, "$3.459": 3.459, "€1,299": 1299, "39,5": 39.5, "0,299 €": 0.299,
		"1.234.567": 1234567, "1\u202f299,50\u00a0€": 1299.5, "CHF 1'299.–": 1299, "1.299,- kr": 1299, "₹1,23,456": 123456,
		"$.99": 0.99, "Rs.500": 500, "It costs $5.": 5, "Lamp - $5": 5, "35 m²": 35, "5 kg": 5, "512MB": 512, "3千克": 3, "(12 reviews)": 12,
		"-$5": -5, "$-5": -5, "−5 °C": -5, "跌幅-3%": -3, "down -3": -3, "▼ 1.5%": -1.5, "+2.5%": 2.5, "(-2%)": -2, "-NT$ 1,000": -1000,
		"1,280 萬": 12800000, "1.1万": 11000, "2.5億": 250000000, "1.2k stars": 1200, "$1.2M": 1200000, "3 million": 3000000,
		"$5 T-shirt": 5, "$20 w/ coupon": 20, "5 m": 5, "3千萬元": 30000000,
		"#18,000,000,000,000,000,001": "18000000000000000001",
	} {
		got, err := toAmount(text)
		if got != want || err != nil {
			t.Errorf("%q: got %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestNumberDoesNotGuess(t *testing.T) {
	for id, texts := range map[message.ID][]string{
		"expression.noNumber":       {"", "Sold out", "三百"},
		"expression.severalNumbers": {"$10-$20", "was 99, now 79", "2027-01-05", "3萬5", "12 34", "1/2", "$39 99"},
		"expression.ambiguousNumber": {
			"1.299 €", "1,299 €", "Rp 15.000", "1.2.3", "1,2,3", "1,2345", "12,34.5", "1.234,567.8", "1234 567", "5'11", "1.5 000",
			"($5.00)", "5-", "A-5", "- 5", "1.2M", "$5 M", "$350 千層蛋糕", "3w", "2兆", "$39⁹⁹", "1 ½", "3萬五", "$" + strings.Repeat("9", 400),
		},
	} {
		for _, text := range texts {
			if got, err := toAmount(text); err == nil || message.Of(err).ID() != id {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, id)
			}
		}
	}
}

func TestNumberInExpressions(t *testing.T) {
	env := object("number", object("text", "$1,299", "json?", map[string]any{"n": 2.5}))
	for source, want := range map[string]string{
		`number(number.text) > number("$999")`: "true",
		`number.text | number() == 1299`:       "true",
		`number(number.json.n) * 2`:            "5",
		`number(number.json.gone)`:             "number(number.json.gone): got nil where a string is needed",
		`number("free")`:                       `number("free"): "free" has no number in digits`,
		`number()`:                             `number(): it takes one argument, as in number("NT$ 1,299 起")`,
		`number(number)`:                       "number(number): it takes a string, not an object",
		`numbr("1")`:                           `unknown function "numbr": did you mean "number"?`,
	} {
		assert.Equal(t, source, evaluate(t, source, env), want)
	}
	assert.Equal(t, "a call uses the variable", mustCompile(t, `number("1")`, env).Uses("number"), false)
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"$1,299", "NT$ 39.5 起", "-3.2%", "1.299,- €", "1.2萬", ".5", "1e400", "NaN", "(１)"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := toAmount(text)
		if err != nil {
			assert.Lacks(t, err.Error(), "\n")
			return
		}
		n, ok := asNumber(value)
		if !ok {
			t.Fatalf("%q gave %#v, which is no number", text, value)
		}
		if n.nearest < 0 && !strings.ContainsAny(text, "-－−–▼↓￬") {
			t.Errorf("%q gave %v, with no sign", text, value)
		}
		if printed := Format(value); len(printed) <= maxNumeral && n.nearest != 0 {
			again, err := toAmount(printed)
			assert.NoError(t, err)
			assert.Equal(t, "read again", Format(again), printed)
		}
	})
}
