package source_test

import (
	"strings"
	"testing"
)

func TestChangeWaitsUntilHandled(t *testing.T) {
	w := watch(t, `kind = "file"; path = "a"`)
	see := func(text, want string) reading {
		t.Helper()
		w.write("a", text)
		return w.look().has("[s.changed, s.previous.text]", want)
	}
	see("one", "false, one")
	see("one", "false, one").handle()
	see("two", "true, one")
	see("two", "true, one")
	see("three", "true, one").handle()
	see("three", "false, three")
	see("four", "true, three")
	see("three", "true, three")

	w.edit(`kind = "file"; path = "a"; maxTokens = 5`)
	see("three", "true, three")
	w.edit(`kind = "file"; path = "./a"`)
	see("elsewhere", "false, elsewhere")
}

func TestCompareIgnoresNoise(t *testing.T) {
	w := watch(t, `kind = "file"; path = "a"; compare = "s.json.release"`)
	w.write("a", `{"release": {"tag": "v1", "n": 1}, "downloads": 1}`)
	w.look()
	w.write("a", `{"downloads": 2, "release": {"n": 1, "tag": "v1"}}`)
	w.look().has("s.changed", "false")
	w.write("a", `{"message": "rate limited"}`)
	w.look().fails("compare: s.json.release is not in the answer").has("s.changed", "false")
	w.write("a", `{"release": {"tag": "v2", "n": 1}}`)
	w.look().has("[s.changed, s.previous.json.release.tag]", "true, v1")
}

func TestOutageIsAChangeOnlyIfCompareAsks(t *testing.T) {
	site := newSite(t)
	page, uptime := watch(t, `kind = "http"; url = %q`, site.url), watch(t, `kind = "http"; url = %q; compare = "s.ok"`, site.url)
	for _, step := range []struct {
		status             int
		text, page, uptime string
	}{
		{200, "a", "false", "false, true"},
		{503, "down", "false", "true, true"},
		{500, "still down", "false", "false, false"},
		{200, "a", "false", "true, false"},
		{200, "b", "true", "false, true"},
	} {
		site.answer(step.status, "text/plain", step.text)
		page.look().has("s.changed", step.page).handle()
		uptime.look().has("[s.changed, s.previous.ok]", step.uptime).handle()
	}
}

func TestFailedLookHandlesNoChange(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q; onError = "warn"`, site.url)
	for _, text := range []string{"a", "b"} {
		site.answer(200, "text/plain", text)
		w.look()
	}
	site.answer(503, "text/plain", "")
	w.look().handle()
	site.answer(200, "text/plain", "b")
	w.look().has("[s.changed, s.previous.text]", "true, a")
}

func TestStateHoldsOnlyWhatExpressionsNeed(t *testing.T) {
	w := watch(t, `kind = "file"; path = "a"`)
	w.when(false)
	w.write("a", "- [ ] the whole text")
	w.look()
	equal(t, "the text is stored", strings.Contains(string(w.saved), "whole text"), false)
}

func TestWhatAModelIsShownOfAText(t *testing.T) {
	for keys, want := range map[string]string{
		``:                                     "台股上漲\n- [ ] buy",
		`maxTokens = 3; firstRun = "baseline"`: "台股上…[cut: the rest is not shown]",
		`show = "new"`:                         `{"title":"buy","done":false}`,
	} {
		w := watch(t, `kind = "file"; path = "a"; %s`, keys)
		w.write("a", "台股上漲\n- [ ] buy\n")
		equal(t, keys, w.look().Prompt(), want)
	}
}

func TestDescribeAndSample(t *testing.T) {
	site := newSite(t)
	page, list := watch(t, `kind = "http"; url = %q`, site.url), watch(t, `kind = "http"; url = %q; items = "s.json"`, site.url)
	says := func(w *watcher, want string) {
		t.Helper()
		r := w.look()
		equal(t, "description and sample", r.Summary().String()+" | "+r.Sample(), want)
	}
	site.answer(200, "text/plain", "[\n  7\n]")
	says(page, "status 200, 7 bytes | [ 7 ]")
	says(list, "status 200, 1 item, 1 new | 7")
	site.answer(200, "text/plain", "[8, 7]")
	says(list, "status 200, 2 items, 2 new, changed | 8")
	site.answer(200, "text/plain", strings.Repeat("長", 60))
	says(page, "status 200, 180 bytes, changed | "+strings.Repeat("長", 50)+"…")
	says(watch(t, `kind = "file"; path = "a"`), "could not be read: a does not exist: create it, or correct the path | ")
}
