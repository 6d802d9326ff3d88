package source_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
)

func TestOnlyWhatAReaderSeesIsAChange(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q`, site.url)
	for _, step := range [][2]string{
		{`<p>Sold out <a href="/a;jsessionid=1?utm_source=x">Map</a>`, "false"},
		{`<nav>New</nav><p>Sold&nbsp;<b>out</b> <a href="/a;jsessionid=2">Map</a><script>2</script>`, "false"},
		{`<p>Sold out <a href="/b">Map</a>`, "true"},
		{`<p>In stock <a href="/b">Map</a>`, "true"},
	} {
		site.answer(200, "text/html", step[0])
		w.look().has("s.changed", step[1]).handle()
	}
}

func TestComparingTheWholeSourceIgnoresHowLongItTook(t *testing.T) {
	site := newSite(t)
	site.answer(200, "text/plain", "same")
	w := watch(t, `kind = "http"; url = %q; compare = "s"`, site.url)
	w.look()
	w.look().has("s.changed", "false")
}

func TestABlankAnswerWhereThereWasTextFails(t *testing.T) {
	site := newSite(t)
	page, part := watch(t, `kind = "http"; url = %q`, site.url), watch(t, `kind = "http"; url = %q; selector = "p"`, site.url)
	site.answer(200, "text/plain", "")
	page.look().has("s.ok", "true")
	site.answer(200, "text/html", "<h1>Alerts</h1><p>Storm</p>")
	page.look().handle()
	part.look()
	for _, blank := range []string{"", " \n", "<title>Alerts</title><p></p>"} {
		site.answer(200, "text/html", blank)
		page.look().fails("a blank answer where there was text").has("s.changed", "false")
	}
	part.look().fails("blank")
	site.answer(200, "text/html", "<h1>Alerts</h1><p></p>")
	part.look().has("[s.ok, s.changed]", "true, true")
	site.answer(204, "text/html", "")
	page.look().has("[s.ok, s.changed]", "true, true")
}

func TestAnItemWithTheTitleAndTimeOfAHandledOneIsThatItem(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "feed"; url = %q`, site.url)
	reads := 0
	see := func(stories ...string) reading {
		var items string
		for i, story := range stories {
			title, day, _ := strings.Cut(story, "@")
			items += fmt.Sprintf("<item><guid>%d-%d</guid><link>/?r=%[1]d</link><title>%[3]s</title><pubDate>2027-01-%[4]s</pubDate></item>", reads, i, title, day)
		}
		reads++
		site.answer(200, "text/xml", "<rss><channel>"+items+"</channel></rss>")
		return w.look()
	}
	see("Weekly@01", "Twin@02", "Twin@02").has("len(s.new)", "3")
	see("Weekly@01", "Twin@02", "Twin@02").has("[len(s.new), s.changed]", "3, false").handle()
	see("Weekly@01", "Twin@02").has("len(s.new)", "0")
	see().handle()
	see("Weekly@08", "Weekly@01").has("map(s.new, .time.Day())", "8").handle()
	see("Weekly@08", "Weekly@01").has("[len(s.new), s.changed]", "0, false")
}

func TestAShortAnswerForgetsNothing(t *testing.T) {
	w := watchList(t, `firstRun = "baseline"`)
	for _, list := range []string{numbers(0, 6000), "[]", "[1]", numbers(0, 6000)} {
		w.see(list).has("len(s.new)", "0").handle()
	}
}

func TestLongIntegersKeepEveryDigit(t *testing.T) {
	w := watchList(t, `id = "item.id"`)
	w.see(`[{"id": 18000000000000000001}]`).handle()
	w.see(`[{"id": 18000000000000000001}, {"id": 18000000000000000002}]`).has("map(s.new, .id)", "18000000000000000002")
}

func TestPages(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		if _, err := r.Cookie("cursor"); (err == nil) != (page > 0) || r.Header.Get("X-Key") != "k" {
			t.Errorf("page %d got the headers %v", page, r.Header)
		}
		w.Header().Set("Set-Cookie", "cursor=1")
		next := map[string]string{"/loop": "?page=1", "/away": elsewhere}[r.URL.Path]
		if next == "" && page < 2 {
			next = fmt.Sprint("?page=", page+1)
		}
		if next != "" {
			w.Header().Set("Link", "<"+next+`>; rel="next"`)
		}
		switch {
		case r.URL.Path == "/object":
			_, _ = fmt.Fprintf(w, `{"page": %d, "data": {"rows": [%[1]d]}}`, page)
		case r.URL.Path == "/text":
			_, _ = io.WriteString(w, "words")
		case r.URL.Path == "/broken" && page == 1:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = fmt.Fprintf(w, "[%d]", page)
		}
	})
	look := func(path string, pages int) reading {
		return watch(t, `kind = "http"; url = %q; pages = %d; headers = { X-Key = "k" }`, url+path, pages).look()
	}
	look("/", 5).has("[s.text, s.more, s.url]", "[0,1,2], false, "+url+"/")
	look("/loop", 5).has("[s.text, s.more]", "[0,1], false")
	look("/away", 5).has("[s.text, s.more]", "[0], true")
	look("/object", 3).has("s.text", `{"data":{"rows":[0,1,2]},"page":0}`)
	look("/text", 3).fails("page 1 is not JSON")
	look("/broken", 3).fails("502")

	r := look("/", 2).has("[s.text, s.more]", "[0,1], true")
	equal(t, "prompt", r.Prompt(), "[0,1]\n[more pages exist, and were not read]")
	equal(t, "summary", r.Summary().String(), "status 200, 5 bytes, more pages left unread")
	r.warns("more")
}

func TestCharsetOfEachKind(t *testing.T) {
	const big5 = "\xb1\x48\xa5\x58\xb3\xf8\xbb\xf9\xb3\xe6"
	event := func(title string) string {
		return "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nUID:1\r\nDTSTART:20270105T050000Z\r\nSUMMARY:" + title + "\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
	}
	site := newSite(t)
	for _, c := range [][3]string{
		{`kind = "http"; url = "` + site.url + `"`, big5, "s.text"},
		{`kind = "feed"; url = "` + site.url + `"`, "<rss><item><title>" + big5 + "</title></item></rss>", "s.items[0].title"},
		{`kind = "calendar"; url = "` + site.url + `"`, event(big5), "s.items[0].title"},
		{`kind = "calendar"; path = "a"`, event(big5), "s.items[0].title"},
		{`kind = "file"; path = "a"`, big5, "s.text"},
	} {
		site.answer(200, "text/plain", c[1])
		w := watch(t, "%s", c[0])
		w.write("a", c[1])
		w.look().fails("charset")
		w.edit(`%s; charset = "big5"`, c[0])
		w.look().has(c[2], "寄出報價單")
	}

	site.answer(200, "text/xml; charset=utf-8", `<?xml version="1.0" encoding="Big5"?><rss><item><title>`+big5+"</title></item></rss>")
	watch(t, `kind = "feed"; url = %q`, site.url).look().has("s.items[0].title", "寄出報價單")
	site.answer(200, "text/calendar", event("\xe4\xb8\r\n \xad文"))
	watch(t, `kind = "calendar"; url = %q`, site.url).look().has("[s.items[0].title, s.url]", "中文, "+site.url)

	_, problems := compile(t, "s", `kind = "file"; path = "a"; charset = "big6"`)
	equal(t, "an unknown charset is refused", strings.Contains(fmt.Sprint(problems), `unknown charset "big6"`), true)
}

func TestCAFileIsTrustedByItsSourceAlone(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	w := watch(t, `kind = "http"; url = %q; caFile = "ca.pem"`, server.URL)
	w.look().fails("caFile: ca.pem does not exist")
	w.write("ca.pem", "words")
	w.look().fails("holds no certificate")
	w.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.look().has(`[s.text, s.elapsed > duration("0s")]`, "up, true")
	w.edit(`kind = "http"; url = %q`, server.URL)
	w.look().fails("not trusted")
}

func TestRetryAfterIsObeyedAcrossLooks(t *testing.T) {
	var asked atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) == 1 {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	w := watch(t, `kind = "http"; url = %q`, url)
	const words = "429 Too Many Requests: it asked for a wait, and is not asked again before 2027-01-05 10:00"
	w.look().fails(words)
	w.world.Now = w.world.Now.Add(59 * time.Minute)
	r := w.look().fails(words).has("s.status", "429")
	equal(t, "passing", fault.Of(r.Err).Retryable, true)
	equal(t, "requests during the wait", asked.Load(), 1)
	w.world.Now = w.world.Now.Add(2 * time.Minute)
	w.look().has("s.ok", "true")
}

func TestASecretAddressStaysOutOfLinks(t *testing.T) {
	const key = "s3cr3tT0ken"
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".xml") {
			_, _ = io.WriteString(w, "<rss><item><link>one</link></item><item><guid>http://"+r.Host+"/"+key+"/two</guid></item></rss>")
			return
		}
		_, _ = io.WriteString(w, `<html><a href="one">1</a> <a href="/`+key+`/two">2</a> <a href="?p=2">3</a>`)
	})
	for kind, path := range map[string]string{"feed": "/feed.xml", "http": "/page"} {
		w := watch(t, `kind = %q; url = "${ADDRESS}"`, kind)
		w.world.Env = secret.New(nil, map[string]string{"ADDRESS": url + "/" + key + path + "?k=s3cr3t"}, nil, nil)
		r := w.look().has("s.url", url+"/[secret]")
		if all := fmt.Sprint(r.Value, r.Prompt(), string(w.saved)); strings.Contains(all, "s3cr3t") || !strings.Contains(all, "one") {
			t.Errorf("%s gave %s", kind, all)
		}
	}
}

func TestTheTimeoutStopsASlowFilter(t *testing.T) {
	w := watchList(t, `filter = "item > mean(map(s.json, # + 1))"; timeout = "50ms"`)
	w.see(numbers(0, 50_000)).fails("took longer than its timeout of 0.05s")
}

func TestAPanicFailsTheLookAlone(t *testing.T) {
	w := watch(t, `kind = "mcp"; server = "a"; tool = "b"`) // The world has no servers to ask.
	w.look().fails("a bug in Vigil").handle()
}

func TestALookSurvivesJSON(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q`, site.url)
	for _, status := range []int{200, 503} {
		site.answer(status, "text/html", "<h1>Kettle</h1><p>A &lt;b&gt; &amp; c</p>")
		look := w.Read(t.Context(), w.world, source.State{})
		data, err := json.Marshal(look)
		assert.NoError(t, err)
		var back source.Look
		assert.NoError(t, json.Unmarshal(data, &back))
		again, err := json.Marshal(back)
		assert.NoError(t, err)
		equal(t, "as JSON", string(again), string(data))
		r := w.assess(back).has("[s.ok, s.status, s.text]", fmt.Sprintf("%t, %d, # Kettle\n\nA <b> & c", status == 200, status))
		equal(t, "retryable", r.Err != nil && fault.Of(r.Err).Retryable, status == 503)
	}
}

func TestAFailureKeepsItsMessageWhenASecretIsHidden(t *testing.T) {
	r := watch(t, `kind = "file"; path = "12345678"`).look().fails("[secret] does not exist")
	equal(t, "in Chinese", message.Of(r.Err).In(message.TraditionalChinese), "[secret] 不存在：請建立它，或更正路徑")
}
