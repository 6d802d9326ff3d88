package cond

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

// evaluate returns what a template would print for source, or the error of compiling or running it.
func evaluate(t *testing.T, source string, env any) string {
	t.Helper()
	e, err := Compile(source, reflect.TypeOf(env))
	if err != nil {
		return err.Error()
	}
	value, err := e.EvalContext(t.Context(), env)
	if err != nil {
		return err.Error()
	}
	return Format(value)
}

func TestTextThatCanBeOrdered(t *testing.T) {
	for _, pair := range [][2]string{
		{"apple", "banana"}, {"", "2027-01-05"}, {"999", "1299"}, {"09:30", "10:00"}, {"09:30:05", "09:30:15"},
		{"2026-12-31", "2027-01-05"}, {"2026/12", "2027/01"}, {"2027-W05", "2027-W10"}, {"2027年01月05日", "2027年10月01日"},
		{"2027-01-05 09:00", "2027-01-05 15:00"}, {"2027-01-05T09:00:00.123Z", "2027-01-05T15:00:00.000Z"},
		{"20270105T090000Z", "20270105T150000Z"}, {"2027-01-05T15:00:00+08:00", "2027-01-05T09:00:00-05:00"},
	} {
		got := evaluate(t, `[a < b, a <= b, a > b, a >= b, a <= a]`, object("a", pair[0], "b?", pair[1]))
		assert.Equal(t, fmt.Sprint(pair), got, "true, true, false, false, true")
	}
}

func TestTextThatCannotBeOrdered(t *testing.T) {
	for _, pair := range [][2]string{
		{"$999", "$1,299"}, {"999", "1,299"}, {"v1.9.0", "v1.10.0"}, {"1.2.3", "1.2.4"}, {"9%", "10%"}, {"９", "１０"},
		{"9:30", "10:00"}, {"12:30 PM", "01:00 PM"}, {"12/31/2026", "01/05/2027"}, {"2027-01-05", "2027-1"},
		{"2027-01-05", "2027-01-05 15:00"}, {"2027-01-05 09:00 EST", "2027-01-05 08:00 PST"},
	} {
		for _, operator := range []string{"<", "<=", ">", ">="} {
			got := evaluate(t, "a "+operator+" b", object("a", pair[0], "b", pair[1]))
			assert.Contains(t, got, "a "+operator+" b: ", pair[0], pair[1], `number("$1,299")`, `version("v1.10.0")`)
		}
	}
	assert.Equal(t, "sorted", evaluate(t, `sort(["v1.9", "v1.10"])`, object()), "v1.10, v1.9")
}

func TestNaN(t *testing.T) {
	env := object("n?", "NaN", "list?", []any{"10", "NaN", "2"})
	for source, want := range map[string]string{
		`[n < 1, n <= 1, n > 1, n >= 1, 1 > n, n > "0.5", n >= n, n > "A", n * 2 < "1"]`: "false, false, false, false, false, false, false, false, false",
		`[n == 0, n != 0, n == "NaN", n == n * 1, number(n) > 0]`:                        "false, true, true, false, false",
		`[min(list), max(list), sum(list), mean(list), median(list), max([n])]`:          "2, 10, 12, 6, 6, NaN",
		`concat(sort(list), sort(list, "desc"))`:                                         "2, 10, NaN, 10, 2, NaN",
	} {
		assert.Equal(t, source, evaluate(t, source, env), want)
	}
}

func TestJoinedNumeralsAreTextAndNoNumber(t *testing.T) {
	env := object("a?", "5", "b?", "7", "c?", "57", "rows?", []any{map[string]any{"x": "1.5", "y": "2.5"}})
	for _, source := range []string{
		`a + b > 20`, `a + b > c`, `a + b == 12`, `12 != a + b`, `a + b in [12]`, `12 in [a + b]`, `a + b + a > 1`, `a + b + 1`,
		`(a + b) / 2`, `(a + b) % 2`, `-(a + b)`, `round(a + b)`, `float(a + b)`, `number(a + b)`, `max(a + b, 1)`,
		`let total = a + b; total > 20`, `(true ? a + b : 0) > 20`, `sum(rows, .x + .y)`, `mean(map(rows, .x + .y))`,
	} {
		assert.Contains(t, evaluate(t, source, env), "did not add them")
	}
	for source, want := range map[string]string{
		`a + b`: "57", `a + b == "57"`: "true", `a + b in [c]`: "true", `upper(a + b + "x")`: "57X", `len(a + b) > 1`: "true",
		`a + b == c && c > 20`: "true", `a + "." + b > 5.5`: "true", `number(a) + number(b)`: "12", `a + 1 + b`: "13",
	} {
		assert.Equal(t, source, evaluate(t, source, env), want)
	}
	_, err := mustCompile(t, `a + b`, env).NumberContext(t.Context(), env)
	assert.Contains(t, fmt.Sprint(err), `a + b: + joined two strings into "57"`)
	value, err := mustCompile(t, `c`, env).NumberContext(t.Context(), env)
	assert.NoError(t, err)
	assert.Equal(t, "a numeral", value, any("57"))
}
