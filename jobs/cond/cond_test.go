package cond

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

func mustCompile(t *testing.T, source string, env any) *Expr {
	t.Helper()
	e, err := Compile(source, reflect.TypeOf(env))
	if err != nil {
		t.Fatalf("Compile(%s): %v", source, err)
	}
	return e
}

func TestEval(t *testing.T) {
	env := testEnv()
	for source, want := range map[string]any{
		`duration("2d")`:                                48 * time.Hour,
		`duration("-1w")`:                               -168 * time.Hour,
		`chat.idle > duration("1h")`:                    true,
		`now - date("2027-01-05 10:00")`:                30 * time.Minute,
		`now - date("2027-01-05T02:00:00Z")`:            30 * time.Minute,
		`now - date("5/1/2027", "2/1/2006")`:            630 * time.Minute,
		`now - date("5/1/2027", "2/1/2006", "UTC")`:     150 * time.Minute,
		`now() == now`:                                  true,
		`count(news.items, .done) + count`:              2,
		`let first = 3; first + first([4])`:             7,
		`hour % 3`:                                      1,
		`site.json.n % 2 == 1`:                          true,
		`site.json.tags[site.json.n % 2]`:               "b",
		`chat.idle.Hours() % 1`:                         0.5,
		`site.text matches "^H" && "b" not matches "a"`: true,
		`site.json.nope matches "a"`:                    false,
		`map(["^H", "^x"], site.text matches #)`:        []any{true, false},
		`site.json?.a?.b ?? 4`:                          4,
		`sum([1, 2, hour])`:                             13,
		`1 < hour + 1 < 12`:                             true,
		`toJSON(chat)`:                                  `{"idle":"1h30m"}`,
		`trim("--a-", "-")`:                             "a",
		`count(1..1000, # in 1..100)`:                   100,
	} {
		if got, err := mustCompile(t, source, env).EvalContext(t.Context(), env); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, %v; want %#v", source, got, err, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		` `:                            `the expression is empty: write one, or remove it`,
		`nwes.changed`:                 `unknown name "nwes": did you mean "news"?`,
		`$env`:                         `unknown name "$env": use one of now, hour, weekday, count, chat, news, site, state`,
		`news.nwe`:                     `news has no field "nwe": did you mean "new"?`,
		`news.zzz`:                     `news has no field "zzz": use one of new, items`,
		`any(news.new, .titel == "x")`: `the item has no field "titel": did you mean "title"?`,
		`news.new.title`:               `news.new has no field "title": it is a list, so use len(list), list[0] or map(list, .field)`,
		`now.hour`:                     `now has no field "hour": did you mean Hour()?`,
		`now.Hour`:                     `now.Hour is a method: add () to call it`,
		`lenn(news.new)`:               `unknown function "lenn": did you mean "len"?`,
		`chat.idle > 30`:               `chat.idle > 30 mixes a duration and a number: give the number a unit, as in duration("30m")`,
		`0 == chat.idle`:               `0 == chat.idle mixes a duration and a number: give the number a unit, as in duration("30m")`,
		`news.new > 0`:                 `news.new > 0: > does not work on a list and a number: use len() for the number of items`,
		`hour && site.ok`:              `hour && site.ok: && does not work on a number and a boolean: make each side a comparison`,
		`news.new contains "a"`:        `news.new contains "a": contains does not work on a list and a string: write item in list`,
		`now > "9:00"`:                 `now > "9:00": > does not work on a time and a string: write a time as date("2027-01-05 15:00")`,
		`chat.idle > "1h"`:             `chat.idle > "1h": > does not work on a duration and a string: write a length of time as duration("30m")`,
		`weekday > 5`:                  `weekday > 5: > does not work on a string and a number: convert one side with number() or string()`,
		`upper(news.new)`:              `upper(news.new): cannot use list as argument (string) to call upper`,
		`len(site)`:                    `len(site): invalid argument for len (object)`,
		`site.text % 2`:                `site.text % 2: % takes numbers, not a string`,
		`hour = 9`:                     `unexpected "=" at character 6 of hour = 9: compare with ==`,
		`contains(weekday, "a")`:       `unexpected "contains" at character 1 of contains(weekday, "a"): it is an operator, so write text contains "word"`,
		`duration("30")`:               `duration("30"): 30 has no unit: write "30s", "30m", "30h" or "30d"`,
		`date("soon")`:                 `date("soon"): "soon" is not a date: write it like "2027-01-05" or "2027-01-05 15:00", or pass a layout`,
		`news.new`:                     `news.new is a list, not true or false: test its length, as in "len(x) > 0"`,
		`nil`:                          `nil is nil, not true or false: compare it with something, as in "x > 0" or "x != nil"`,

		strings.Repeat("!", 300) + "true":                                `the expression has more than 2000 parts or 200 levels: simplify it`,
		strings.Repeat("(", 60) + "true" + strings.Repeat("?:true)", 60): `the expression has more than 2000 parts or 200 levels: simplify it`,
		strings.Repeat("1+", 20_000) + "1":                               `the expression is longer than 32 KiB: shorten it`,
	} {
		if _, err := CompileBool(source, reflect.TypeOf(testEnv())); fmt.Sprint(err) != want {
			t.Errorf("%.40s:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestBoolNeverTakesAFailureForFalse(t *testing.T) {
	env := testEnv()
	for source, want := range map[string]string{
		`site.json.nope`:            `site.json.nope is nil, not true or false: compare it with something, as in "x > 0" or "x != nil"`,
		`site.ok && site.json.n`:    `site.ok && site.json.n is a number, not true or false: compare it with something, as in "x > 0" or "x != nil"`,
		`site.json.a.b == 1`:        `site.json.a.b: cannot fetch b from nil: write ?. after what may be missing`,
		`site.json.nope > 3`:        `site.json.nope > 3: invalid operation: nil > number`,
		`first([news, 1]) > 1`:      `first([news, 1]) > 1: invalid operation: object > number`,
		`news.items[9].done`:        `news.items[9]: index out of range: 9 (array length is 2): test it first, or use get()`,
		`any(site.json.nope, true)`: `site.json.nope: got nil where a list is needed: write (x ?? []) for one that may be missing`,
		`site.json.n % 0 == 0`:      `site.json.n % 0: division by zero`,
		`sum(site.json.tags) > 0`:   `sum(site.json.tags): sum takes numbers, not strings: convert with number(), or use join()`,
	} {
		e, err := CompileBool(source, reflect.TypeOf(env))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := e.BoolContext(t.Context(), env); fmt.Sprint(err) != want {
			t.Errorf("%s:\n got %v\nwant %s", source, err, want)
		}
	}
	if _, err := mustCompile(t, "hour > 1", env).BoolContext(t.Context(), object("hour", 3)); err == nil {
		t.Error("an environment of another type was accepted")
	}
}

func TestExplain(t *testing.T) {
	env := testEnv()
	for source, want := range map[string]string{
		`len(news.new) > 0`:                       `false: len(news.new) = 0`,
		`site.changed`:                            `false`,
		`site.ok && hour >= 9`:                    `true: site.ok = true, hour = 10`,
		`!site.ok && news.items[9].done`:          `false: site.ok = true`,
		`let n = len(news.items); n > 1 && n < 5`: `true: len(news.items) = 2, n = 2`,
		`any(news.items, .title == "x")`:          `false: news.items = [2 items]`,
		`count(news.items, .done) > hour % 2`:     `true: count(news.items, .done) = 1, hour = 10`,
		`chat.idle > duration("2d")`:              `false: chat.idle = 1h30m`,
		`weekday in site.json.tags`:               `false: weekday = "tue", site.json.tags = ["a","b"]`,
		`site.json?.a?.b == 1`:                    `false: site.json?.a?.b = nil`,
		`state.long == ""`:                        `false: state.long = "` + strings.Repeat("字", maxBrief-1) + `…"`,
	} {
		if got := mustCompile(t, source, env).Explanation(t.Context(), env).String(); got != source+" is "+want {
			t.Errorf("got  %s\nwant %s is %s", got, source, want)
		}
	}
	const want = "hour > 1 && hour % 0 == 1 cannot be evaluated: hour % 0: division by zero"
	if got := mustCompile(t, "hour > 1 &&\n  hour % 0 == 1\n", env).Explanation(t.Context(), env).String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUses(t *testing.T) {
	e := mustCompile(t, `site?.ok && any(news["new"], .done && hour > 1) && chat != nil && "state" != ""`, testEnv())
	for path, want := range map[string]bool{
		"site": true, "site.ok": true, "news.new": true, "hour": true, "chat.idle": true,
		"site.changed": false, "site.o": false, "news.items": false, "state": false, "done": false,
	} {
		if got := e.Uses(path); got != want {
			t.Errorf("Uses(%q) = %v", path, got)
		}
	}
}

func TestEmbeddedFieldsAreTheirOwners(t *testing.T) {
	type Status struct {
		OK bool `expr:"ok"`
	}
	type source struct {
		ID string `expr:"-"`
		Status
	}
	env := object("site", source{"hidden", Status{true}})
	if got, err := mustCompile(t, `toJSON(site)`, env).EvalContext(t.Context(), env); got != `{"ok":true}` {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Compile(`site.missing`, reflect.TypeOf(env)); !strings.HasSuffix(fmt.Sprint(err), " ok") {
		t.Errorf("got %v, want only ok suggested", err)
	}
}

func TestWorkIsBounded(t *testing.T) {
	env := testEnv()
	for _, source := range []string{
		`let a = 1..3000; all(a, all(a, all(a, true)))`,
		`let a = 1..5000; all(a, # in a)`,
		`let s = repeat("a", 100000); map(1..1000, upper(s))`,
		`reduce(1..100, [#acc, #acc], [])`,
		`toJSON(reduce(1..9000, [#acc], []))`,
		`reduce(1..100, toJSON(#acc), "")`,
		`uniq(1..5000)`,
		`trim(weekday, repeat("é", 5000))`,
		`repeat("a", 100000) matches "(a?){1000}b"`,
	} {
		if _, err := mustCompile(t, source, env).run(env, &meter{left: maxSteps / 100}); !errors.Is(err, errTooMuchWork) {
			t.Errorf("%s: %v", source, err)
		}
	}
	for _, source := range []string{`1..1000000000`, `repeat("x", 1000000000)`, `reduce(1..99, #acc + #acc, "x")`, `uniq(1..100000)`} {
		if _, err := mustCompile(t, source, env).EvalContext(t.Context(), env); err == nil {
			t.Errorf("%s was evaluated", source)
		}
	}
}

// endingContext ends once it has been asked so many times, so that no test waits.
type endingContext struct {
	context.Context
	asks int
}

func (c *endingContext) Err() error {
	c.asks--
	if c.asks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestEvaluationStopsWithItsContext(t *testing.T) {
	env := testEnv()
	for _, source := range []string{
		`let a = 1..3000; all(a, all(a, all(a, true)))`,
		`repeat("a", 10000) matches "(a?){1000}b"`,
	} {
		ctx := &endingContext{t.Context(), 100}
		_, err := mustCompile(t, source, env).BoolContext(ctx, env)
		if !errors.Is(err, context.DeadlineExceeded) || message.Of(err).ID() != "expression.stopped" || ctx.asks < -5 {
			t.Errorf("%s: %v, %d steps after the end", source, err, -ctx.asks)
		}
	}
}

func TestTheLargestSourceIsWithinBounds(t *testing.T) {
	env := object("text", strings.Repeat("a", 10<<20)+"end")
	if ok, err := mustCompile(t, `len(text) > 0 && lower(text) contains "end"`, env).BoolContext(t.Context(), env); !ok || err != nil {
		t.Errorf("got %v, %v", ok, err)
	}
}

func TestConcurrentEvaluationsKeepTheirOwnOperands(t *testing.T) {
	e := mustCompile(t, "n >= 0", object("n", 0))
	var group sync.WaitGroup
	for n := range 200 {
		group.Go(func() {
			if got, want := e.Explanation(t.Context(), object("n", n)).String(), fmt.Sprint("n >= 0 is true: n = ", n); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	group.Wait()
}

func FuzzErrorsAreOneLine(f *testing.F) {
	for _, source := range []string{
		`len(news.new) > 0`, `let n = site.json?.n; n % 2 == 1 ? now : nil`, `date(nil)`, `duration(nil)`, `toJSON(nil)`,
		`map(news.items, .title)[0:1] | join(",")`, `sum(nil)`, `nil % nil`, `date(timezone("UTC"))`, `now(nil)`, `site.text matches nil`,
		`map([1], nil)`, `now.Format(nil)`, `filter([1], nil)`, `sum([1], nil)`, `groupBy([1], nil)`, `date()`, `toJSON()`, `nil.a()`,
	} {
		f.Add(source)
	}
	env := testEnv()
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Compile(source, reflect.TypeOf(env))
		if err == nil {
			_, err = e.run(env, &meter{left: 10_000})
		}
		if said := fmt.Sprint(err); strings.Contains(said, "\n") || strings.Contains(said, `expr:\"`) || strings.Contains(said, "goroutine") {
			t.Errorf("%s: %s", source, said)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	env := reflect.TypeOf(testEnv())
	for b.Loop() {
		if _, err := CompileBool(`len(news.new) > 0 && hour >= 9`, env); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkBool(b *testing.B) {
	env := testEnv()
	e, err := CompileBool(`len(news.new) == 0 && hour >= 9`, reflect.TypeOf(env))
	for err == nil && b.Loop() {
		_, err = e.BoolContext(b.Context(), env)
	}
	if err != nil {
		b.Fatal(err)
	}
}
