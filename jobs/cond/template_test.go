package cond

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

func mustParse(t *testing.T, text string, env any) *Template {
	t.Helper()
	template, err := ParseTemplate(text, reflect.TypeOf(env))
	if err != nil {
		t.Fatalf("ParseTemplate(%q): %v", text, err)
	}
	return template
}

func TestRender(t *testing.T) {
	env := testEnv()
	mark := func(s string) string { return "<" + s + ">" }
	for text, want := range map[string]string{
		``:                                    ``,
		`a }} b { c`:                          `a }} b { c`,
		`{{hour}}:{{ weekday }}`:              `<10>:<tue>`,
		`{{ site.text }}`:                     `<Hello {{ hour }}>`,
		`{{ "{{" }} hour }} {{ 7 % 4 }}`:      `{{ hour }} 3`,
		`{{ weekday + "}}\"" + '}}' }}`:       `<tue}}"}}>`,
		"{{ weekday + `\\` }}":                `<tue\>`,
		`{{ {a: {b: hour}} }}`:                `<{"a":{"b":10}}>`,
		`{{{a: hour}.a}}}`:                    `<10>}`,
		`{{ map(news.items, { .title }) }}`:   `<Rates <up>, Chips>`,
		`{{ date("2027-01-05T00:00:00Z") }}!`: `<2027-01-05 08:00>!`,
	} {
		if got, _, err := mustParse(t, text, env).Fill(t.Context(), env, mark); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestTemplateErrorsNameTheirLine(t *testing.T) {
	env := testEnv()
	for _, test := range []struct {
		text string
		line int
		want string
	}{
		{"{{ huor }}", 1, `did you mean "hour"?`},
		{"a\n{{ hour +\n1 }}\nb {{ hour", 4, `write {{ "{{" }}`},
		{"a\r\n{{}}", 2, "empty"},
		{"\n\n{{ 1 % 0 }}", 3, "division by zero"},
		{"\n{{ site.json.a.b }}", 2, "cannot fetch b from nil"},
	} {
		template, err := ParseTemplate(test.text, reflect.TypeOf(env))
		if err == nil {
			_, _, err = template.Fill(t.Context(), env, nil)
		}
		got, ok := errors.AsType[*TemplateError](err)
		if !ok || got.Line != test.line || !strings.Contains(got.Error(), test.want) {
			t.Errorf("%q: got %#v (%v), want line %d and %q", test.text, got, err, test.line, test.want)
		}
	}
}

func TestHolesAreNamed(t *testing.T) {
	env := testEnv()
	for text, want := range map[string]string{
		`{{ site.json.nmae }}{{ site.json.nmae }}`: `site.json.nmae gave nothing: the fields of site.json are name, n, tags`,
		`{{ site.json?.a?.b }}`:                    `site.json?.a?.b gave nothing: the fields of site.json are n, name, tags`,
		`{{ map([site.json], .x) }}`:               `map([site.json], .x) gave nothing`,
		`{{ fromJSON("{}").a ?? state.a }}`:        `fromJSON("{}").a ?? state.a gave nothing`,
		`{{ site.json.a ?? "" }}{{ news.new }}`:    ``,
		`{{ hour > 20 ? "late" : nil }}`:           ``,
	} {
		_, holes, err := mustParse(t, text, env).Fill(t.Context(), env, nil)
		if got := message.Lines(holes...).In(message.English); got != want || err != nil {
			t.Errorf("%s: %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRenderIsBounded(t *testing.T) {
	env := object("text", strings.Repeat("a", 1<<20))
	if _, _, err := mustParse(t, strings.Repeat("{{ text }}", 17), env).Fill(t.Context(), env, nil); !errors.Is(err, errTooLong) {
		t.Errorf("long output: %v", err)
	}
	if _, _, err := mustParse(t, strings.Repeat(`{{ text contains "b" }}`, 200), env).Fill(t.Context(), env, nil); !errors.Is(err, errTooMuchWork) {
		t.Errorf("many expressions: %v", err)
	}
}

func TestLiteralAndUses(t *testing.T) {
	template := mustParse(t, `chat {{ site.ok }}{{ "{{" }}.`, testEnv())
	if got := template.Literal(); got != "chat {{." {
		t.Errorf("Literal() = %q", got)
	}
	if !template.Uses("site") || template.Uses("chat") {
		t.Errorf("Uses: site %v, chat %v", template.Uses("site"), template.Uses("chat"))
	}
}

func TestFormat(t *testing.T) {
	noon := time.Date(2027, 1, 5, 12, 0, 59, 0, time.UTC)
	for _, test := range []struct {
		value any
		want  string
	}{
		{nil, ""},
		{(*item)(nil), ""},
		{12345678901234567890.0, "12345678901234567000"},
		{0.30000000000000004, "0.3"},
		{noon, "2027-01-05 12:00"},
		{time.Time{}, ""},
		{time.Duration(0), "0s"},
		{49*time.Hour + time.Millisecond, "2d1h"},
		{-90 * time.Second, "-1m30s"},
		{[]any{"a", 1e6, true}, "a, 1000000, true"},
		{[]string{}, ""},
		{[]item{{"<b> & c", true, noon}}, `[{"done":true,"time":"2027-01-05 12:00","title":"<b> & c"}]`},
		{map[string]any{"a": nil, "b": math.Inf(1), "c": []int{1}}, `{"a":null,"b":"+Inf","c":[1]}`},
	} {
		if got := Format(test.value); got != test.want {
			t.Errorf("Format(%#v) = %q, want %q", test.value, got, test.want)
		}
	}
}
