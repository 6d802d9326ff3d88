package cond

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	assert.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func gapsEnv(t testing.TB) any {
	return object(
		"s", object("text", `{"a": 1}`, "headers", map[string]string{"etag": ""}, "json?", decode(t, `{
			"status": "down", "null": null, "inner": {"a": 1}, "none": [],
			"list": [{"id": 1}, {"id": 2, "draft": true, "tags": [{"name": "x"}]}], "others": [{"id": 3}]}`)),
		"event?", decode(t, `{"alerts": [{"labels": {}}], "body": "{}"}`),
		"job", object("lastEvent?", decode(t, `{}`)),
		"state", map[string]any{"seen": map[string]any{}},
	)
}

func TestGaps(t *testing.T) {
	env := gapsEnv(t)
	for source, want := range map[string]string{
		`s.json.state == "down"`:                          "s.json.state",
		`[s.json.b, s.json.inner.c, s.json["b"]]`:         "s.json.b s.json.inner.c",
		`s.json["a b"]`:                                   `s.json["a b"]`,
		`s.json[s.json.status]`:                           "s.json[s.json.status]",
		`s.json.gone.deeper`:                              "s.json.gone",
		`[s.headers.etag, s.headers.age]`:                 "s.headers.age",
		`let j = s.json; j.state`:                         "s.json.state",
		`fromJSON(s.text).b`:                              "fromJSON(s.text).b",
		`[s.json.status, s.json.null]`:                    "",
		`s.json.status == "down" || s.json.state == "up"`: "",

		// Guards.
		`s.json.a ?? s.json.b ?? 1`:                     "",
		`s.json.a ?? s.json.b`:                          "s.json.b",
		`[s.json?.a, s.json.b?.c.d, s.json?.inner.e]`:   "",
		`[s.json.a == nil, nil != s.json.b]`:            "",
		`s.json.a in [nil, ""]`:                         "",
		`s.json.a != nil || s.json.a == 1`:              "",
		`s.json.a == nil ? s.json.a : 1`:                "",
		`"a" not in s.json && s.json.a != 1`:            "",
		`"a" in keys(s.json) ? 1 : s.json.a`:            "",
		`let a = s.json.a; a ?? 1`:                      "",
		`let a = s.json.a; a != nil && a > 1`:           "",
		`(true ? s.json.a : 1) ?? 2`:                    "",
		`(s.json.a ?? {}).b`:                            "",
		`get(s.json, "a")`:                              "",
		`s.json.a == nil && s.json.b == 1`:              "s.json.b",
		`s.json.inner != nil && s.json.inner.b == 1`:    "s.json.inner.b",
		`s.json.inner?.[s.json.key ?? "a"] == s.json.b`: "s.json.b",

		// What may be absent, and what is no source's.
		`[event.a, job.lastEvent.a, state.a, state.seen.a]`:          "",
		`map(event.alerts, .labels.severity)`:                        "",
		`let e = event; let a = first(e.alerts); a.labels.severity`:  "",
		`map(map(filter(event.alerts, true), .labels), .severity)`:   "",
		`[fromJSON(event.body).a, (event ?? {}).a, {e: event}.e.a]`:  "",
		`map(s.json.list, state.seen[string(.id)])`:                  "",
		`[{a: 1}[s.json.status], groupBy(s.json.list, "a")["none"]]`: "",
		`map(event.alerts, s.json.state)`:                            "s.json.state",
		`map(map(event.alerts, s.json.inner), .b)`:                   "s.json.inner.b",

		// Lists of unlike objects.
		`filter(s.json.list, .draft == true)`:                            "",
		`all(s.json.list, .draft == true)`:                               "",
		`map(filter(s.json.list, .id == 1), .draft)`:                     "",
		`[s.json.list[0].draft, first(s.json.list).draft]`:               "",
		`map(s.json.none, .draft)`:                                       "",
		`filter(map(s.json.list, .gone), # != nil)`:                      "",
		`map(s.json.list, .gone ?? 1)`:                                   "",
		`filter(s.json.list ?? [], .gone == true)`:                       "s.json.list[].gone",
		`s.json.list[0].gone`:                                            "s.json.list[0].gone",
		`[map(s.json.list, .draft), map(s.json.others, .draft)]`:         "s.json.others[].draft",
		`[map(s.json.list, .gone == nil), map(s.json.others, .gone)]`:    "s.json.others[].gone",
		`map(s.json.list, map(.tags ?? [], [.name, .colour]))`:           "s.json.list[].tags[].colour",
		`map(concat(s.json.others, s.json.list), [.draft, .gone])[0][0]`: "concat(s.json.others, s.json.list)[].gone",
	} {
		var gaps Gaps
		e := mustCompile(t, source, env)
		noted, notedErr := e.Noting(&gaps).EvalContext(t.Context(), env)
		assert.Equal(t, source, strings.Join(gaps.Fields(), " "), want)
		value, err := e.EvalContext(t.Context(), env)
		assert.Equal(t, source, fmt.Sprint(noted, notedErr), fmt.Sprint(value, err))
		if err != nil && want == "" {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestGapsAcrossItems(t *testing.T) {
	e := mustCompile(t, `item.id == 2 || item.draft == true || item.gone == true`, object("item?", 0))
	for _, items := range [][]string{
		{`{"id": 1}`, `{"id": 3, "draft": false}`},
		{`{"id": 3, "draft": false}`, `{"id": 1}`},
		{`{"id": 2, "draft": false}`, `{"id": 1}`}, // The one that has the field is never asked for it.
	} {
		var gaps Gaps
		for _, item := range items {
			_, err := e.Noting(&gaps).BoolContext(t.Context(), object("item?", decode(t, item)))
			assert.NoError(t, err)
		}
		assert.Equal(t, fmt.Sprint(items), gaps.Fields(), []string{"item.gone"})
	}
}

func TestGapsOfATemplateAndACondition(t *testing.T) {
	env := gapsEnv(t)
	template, err := ParseTemplate(`{{ s.json.a }}/{{ s.json.b ?? "-" }}/{{ s.json.c }}`, reflect.TypeOf(env))
	assert.NoError(t, err)
	var gaps Gaps
	text, _, err := template.Noting(&gaps).Fill(t.Context(), env, nil)
	assert.NoError(t, err)
	assert.Equal(t, "text", text, "/-/")
	_, err = mustCompile(t, `s.json.a == s.json.d`, env).Noting(&gaps).BoolContext(t.Context(), env)
	assert.NoError(t, err)
	assert.Equal(t, "fields", gaps.Fields(), []string{"s.json.a", "s.json.c", "s.json.d"})
}

func BenchmarkFields(b *testing.B) {
	env := gapsEnv(b)
	e, err := CompileBool(`s.json.status == "down" && s.json.inner.a > 0 && all(s.json.list, .id > 0)`, reflect.TypeOf(env))
	assert.NoError(b, err)
	for name, e := range map[string]*Expr{"plain": e, "noting": e.Noting(new(Gaps))} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if ok, err := e.BoolContext(b.Context(), env); !ok {
					b.Fatal(err)
				}
			}
		})
	}
}
