package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/BurntSushi/toml"

	"github.com/vigil/vigil/jobs/source"
)

const (
	httpKeys = `kind = "http"; url = "https://example.com"`
	feedKeys = `kind = "feed"; url = "https://example.com"`
	fileKeys = `kind = "file"; path = "a"`
)

func (w *watcher) given(table string) (source.Look, error) {
	w.t.Helper()
	var file map[string]map[string]any
	_, err := toml.Decode("s = {"+table+"}", &file)
	assert.NoError(w.t, err)
	return w.Given(file["s"])
}

func TestGivenValuesStandInForALook(t *testing.T) {
	for _, c := range []struct {
		keys, values, expr, want string
		failed                   bool
	}{
		{keys: httpKeys, values: `json = { a = 1 }`, expr: "[s.ok, s.status, s.json.a, s.text]", want: `true, 200, 1, {"a":1}`},
		{keys: httpKeys, values: `url = "https://example.com/in", elapsed = "2s", more = true`, expr: "[s.url, s.elapsed, s.more]", want: "https://example.com/in, 2s, true"},
		{keys: httpKeys, values: `added = "In stock", removed = "Sold out"`, expr: "[s.added, s.removed, s.changed]", want: "In stock, Sold out, true"},
		{keys: httpKeys, values: `headers = { ETag = "a" }, certificate.daysLeft = 3`, expr: "[s.headers.etag, s.certificate.daysLeft, s.certificate.expires]", want: "a, 3, 2027-01-08 09:00"},
		{keys: httpKeys, values: `certificate.expires = 2027-01-07T08:00:00+08:00`, expr: "s.certificate.daysLeft", want: "1"},
		{keys: httpKeys + `; expectStatus = [401]`, expr: "[s.ok, s.status]", want: "true, 401"},
		{keys: httpKeys + `; expectStatus = [401]`, values: `status = 200`, expr: "s.ok", want: "false", failed: true},
		{keys: `kind = "tcp"; address = "a:1"`, values: `elapsed = "2s"`, expr: "[s.ok, s.elapsed]", want: "true, 2s"},
		{keys: `kind = "dns"; name = "a"`, values: `items = ["192.0.2.1"]`, expr: `"192.0.2.1" in s.items`, want: "true"},
		{keys: httpKeys, values: `text = "[5]"`, expr: "s.json[0]", want: "5"},
		{keys: httpKeys + `; items = "s.json"; filter = "item > 1"`, values: `json = [1, 2]`, expr: "s.new", want: "2"},
		{keys: httpKeys, values: `error = "down"`, expr: "[s.ok, s.status, s.error]", want: "false, 0, down", failed: true},
		{keys: httpKeys, values: `status = 503`, expr: "[s.ok, s.status]", want: "false, 503", failed: true},
		{keys: `kind = "command"; run = "x"`, values: `exitCode = 2`, expr: "[s.ok, s.exitCode]", want: "false, 2", failed: true},
		{keys: fileKeys, values: `text = "- [x] pay"`, expr: "[s.items[0].title, s.items[0].done]", want: "pay, true"},
		{keys: fileKeys, values: `items = [{ title = "pay" }]`, expr: "[s.items[0].title, s.items[0].done]", want: "pay, false"},
		{keys: feedKeys, values: `items = [{ title = "a" }, { title = "b", time = 2027-01-05T08:00:00+08:00 }]`, expr: "[len(s.new), s.new[1].time]", want: "2, 2027-01-05 08:00"},
		{keys: feedKeys, expr: "[s.ok, len(s.new)]", want: "true, 0"},
	} {
		w := watch(t, "%s", c.keys)
		look, err := w.given(c.values)
		assert.NoError(t, err)
		r := w.assess(look).has(c.expr, c.want)
		equal(t, c.values+" failed", r.Err != nil, c.failed)
	}
}

func TestGivenRefusesWhatTheSourceCannotGive(t *testing.T) {
	for _, c := range [][3]string{
		{httpKeys, `changed = true`, `a source of kind "http" gives no "changed": use error, status, text, json, product, more, url, elapsed, headers, certificate, added, removed, or a table previous for the look before`},
		{fileKeys + `; items = "s.json"`, `items = []`, `a source of kind "file" gives no "items": use error, text, json, or a table previous for the look before`},
		{httpKeys, `status = "ok"`, `status cannot be a string`},
		{httpKeys, `elapsed = "slow"`, `elapsed cannot be "slow": write a duration such as "1.5s"`},
		{`kind = "dns"; name = "a"`, `items = [1]`, `item 1: it cannot be a number: an item is a text`},
		{feedKeys, `items = "a"`, `items cannot be a string`},
		{feedKeys, `items = ["a"]`, `item 1: it cannot be a string: an item has id, title, link, summary, time`},
		{feedKeys, `items = [{}, { titel = "a" }]`, `item 2: unknown field "titel": an item has id, title, link, summary, time`},
		{feedKeys, `items = [{ title = 1 }]`, `item 1: title cannot be a number: an item has id, title, link, summary, time`},
	} {
		_, err := watch(t, "%s", c[0]).given(c[1])
		equal(t, c[1], fmt.Sprint(err), c[2])
	}
}

func TestTheModelIsShownAFeedsIDOnlyIfItSaysSomething(t *testing.T) {
	w := watch(t, "%s", feedKeys)
	look, err := w.given(`items = [{ id = "CVE-1" }, { id = "https://a.example/", link = "https://a.example/" }, { id = "` + strings.Repeat("0f", 16) + `", title = "b" }]`)
	assert.NoError(t, err)
	shown := w.assess(look).Prompt()
	equal(t, "the lines", shown, `{"id":"CVE-1"}`+"\n"+`{"link":"https://a.example/"}`+"\n"+`{"title":"b"}`)
}
