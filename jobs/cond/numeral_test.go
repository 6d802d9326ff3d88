package cond

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func numeralEnv() any {
	return object("j?", map[string]any{
		"was": "99.50", "is": "100.20", "count": "7", "zero": "010", "word": "soon",
		"id": "18000000000000000001", "next": "18000000000000000002", "near": "9007199254740993",
		"prices": []any{"100.20", 3, "99.50", "9"},
		"rows":   []any{map[string]any{"p": "10", "n": "a"}, map[string]any{"p": "9", "n": "b"}, map[string]any{"p": "10.0", "n": "c"}},
	})
}

func TestNumerals(t *testing.T) {
	env := numeralEnv()
	for source, want := range map[string]string{
		`[j.was < j.is, j.is > 100, 99.5 <= j.was, j.is >= "1e2", 9 < j.zero < 11]`: "true, true, true, true, true",
		`[j.was == 99.5, 7 == j.count, j.count != 7, j.word == 0, j.was == nil]`:    "true, true, false, false, false",
		`[j.was == "99.5", "1.10" == "1.1", "1.10" != "1.1"]`:                       "false, false, true",
		`[j.word > j.is, "Inf" > "a"]`:                                              "true, false",
		`[j.count in [6, 7], 9 in j.prices, "9.0" in j.prices, j.count in 1..6]`:    "true, true, false, false",
		`["was" in j, 7 not in [j.count], j.count in j.nope]`:                       "true, false, false",
		`[j.id < j.next, j.id == j.next, j.near == 9007199254740992]`:               "true, false, false",
		`[j.next - j.id, j.id + 1, j.id % 10, j.count * j.id]`:                      "1, 18000000000000000002, 1, 126000000000000000007",
		`[round(j.is - j.was), j.was * 2, j.count / 2, -j.count, j.count ** 2]`:     "1, 199, 3.5, -7, 49",
		`[j.was + 1, j.count + j.count, j.count + "%", j.was % 2]`:                  "100.5, 77, 7%, 1.5",
		`[abs(j.count), floor(j.was), j.count * duration("1h")]`:                    "7, 99, 7h",
		`[min(j.prices), max(j.prices), max(j.id, j.next), max(j.was, 1) + 1]`:      "3, 100.2, 18000000000000000002, 100.5",
		`[sum(j.prices), mean(map(j.rows, .p)) < 10, median(j.prices)]`:             "211.7, true, 54.25",
		`[sum(j.rows, .p), max(1, 2), mean([])]`:                                    "29, 2, 0",
		`sort(j.prices)`:                                                            "3, 9, 99.50, 100.20",
		`sort(["9", "10", "x"], "desc")`:                                            "x, 9, 10",
		`map(sortBy(j.rows, .p), .n)`:                                               "b, a, c",
		`map(sortBy(j.rows, .p, "desc"), .n)`:                                       "a, c, b",
		`map(j.rows, sortBy([1, 2], -#)[0])`:                                        "2, 2, 2",
		`sortBy(j.rows, .n, "desc")[0].p`:                                           "10.0",
		`len(sort(j.nope)) + len(sortBy([], #))`:                                    "0",
	} {
		got, err := mustCompile(t, source, env).EvalContext(t.Context(), env)
		if Format(got) != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", source, Format(got), err, want)
		}
	}
}

func TestOtherTextIsNoNumber(t *testing.T) {
	env := numeralEnv()
	for source, want := range map[string]string{
		`j.word > 1`:            "j.word > 1: invalid operation: string > number",
		`j.word * 2`:            "j.word * 2: invalid operation: string * number",
		`j.count % "0"`:         "takes numbers",
		`j.count % (j.id * 0)`:  "division by zero",
		`max([j.word, j.is])`:   "invalid argument for max",
		`sort(j.prices, j.nop)`: `"asc" or "desc"`,
		`sort([j.word, 1])`:     "invalid operation",
	} {
		e, err := Compile(source, reflect.TypeOf(env))
		if err == nil {
			_, err = e.EvalContext(t.Context(), env)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}
