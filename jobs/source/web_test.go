package source_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/jobs/fault"
)

func TestHTTP(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "http"; url = %q`, site.url)
	site.answer(201, "application/json", `{"id": 9007199254740993, "price": 1.5}`)
	w.look().has("[s.ok, s.status, s.json.id, s.json.price]", "true, 201, 9007199254740993, 1.5")

	site.answer(200, "text/html", `<html><body><script>track()</script><p>Price: <span id="p">42</span></p></body></html>`)
	w.look().has("s.text", "Price: 42").has("s.json == nil", "true")
	watch(t, `kind = "http"; url = %q; selector = "#p"`, site.url).look().has("s.json + 1", "43")
	watch(t, `kind = "http"; url = %q; selector = "#gone"`, site.url).look().fails("#gone")

	site.answer(503, "text/plain", "back soon")
	r := w.look().fails("503").has("[s.status, s.text]", "503, back soon")
	equal(t, "passing", fault.Of(r.Err).Retryable, true)

	site.answer(200, "Application/JSON ; charset=utf-8", `{"cut":`)
	w.look().fails("claims to be JSON")
}

func TestHTTPSendsWhatTheKeysSay(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintln(w, r.Method, r.URL.Path == "/12345678", r.Header.Get("X-Key") == token, string(body))
	})
	watch(t, `kind = "http"; url = "%s/${PIN}"; headers = { X-Key = "${TOKEN}" }; body = "${PIN}"`, url).look().has("s.text", "POST true true ${PIN}\n")
	watch(t, `kind = "http"; url = %q; method = "head"`, url).look().has("[s.status, len(s.text)]", "200, 0")
	watch(t, `kind = "http"; url = "%s/${UNSET}"`, url).look().fails("UNSET is not set: run `vigil secret set UNSET`")
}

func TestJSONIsRequiredOnlyWhereItIsUsed(t *testing.T) {
	w := watch(t, `kind = "file"; path = "a"`)
	w.write("a", `{"a": 1} and more`)
	w.look().has("s.ok", "true")
	w.when(false, "s.json")
	w.look().fails("the answer is not JSON (more text follows the first value): check the source, or use s.text")
}

func TestAnswersWithoutEndAreCutOff(t *testing.T) {
	const timedOut = "no complete answer within 0.05s: if it needs longer, raise the source's timeout"
	stalls := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			_, _ = io.WriteString(w, "begun")
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	})
	floods := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/declared" {
			w.Header().Set("Content-Length", fmt.Sprint(11<<20))
		}
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	})
	for _, kind := range []string{"http", "feed", "calendar"} {
		for _, path := range []string{"/head", "/body"} {
			r := watch(t, `kind = %q; url = %q; timeout = "50ms"`, kind, stalls+path).look().fails(timedOut)
			equal(t, "passing", fault.Of(r.Err).Retryable, true)
		}
		for _, path := range []string{"/endless", "/declared"} {
			watch(t, `kind = %q; url = %q`, kind, floods+path).look().fails("over 10 MiB")
		}
	}
	watch(t, `kind = "command"; run = ["sleep", "600"]; timeout = "50ms"`).look().fails(timedOut)
	watch(t, `kind = "command"; run = ["yes"]`).look().fails("10 MiB")
}

func rss(titles ...string) string {
	var items strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&items, `<item><title>%s</title><link>/story?t=%[1]s&amp;a=1</link><pubDate>Mon, 04 Jan 2027 20:00:00 GMT</pubDate></item>`, title)
	}
	return `<rss version="2.0"><channel><title>News</title>` + items.String() + `</channel></rss>`
}

func TestFeed(t *testing.T) {
	site := newSite(t)
	w := watch(t, `kind = "feed"; url = %q`, site.url)
	site.answer(200, "application/rss+xml", rss("a"))
	w.look().has("[s.new[0].title, s.new[0].link, s.new[0].time]", "a, "+site.url+"/story?t=a&a=1, 2027-01-05 04:00").handle()
	site.answer(200, "text/html", "<html><body>Log in</body></html>")
	w.look().fails("feed").has("len(s.items)", "0")
	site.answer(200, "application/rss+xml", rss("b", "a"))
	w.look().has("map(s.new, .title)", "b").has("len(s.items)", "2")
}

func TestFeedThatIsNotModifiedIsNotSentAgain(t *testing.T) {
	for validator, condition := range map[string]string{"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"} {
		site, sent := newSite(t), atomic.Int32{}
		publish := func(day int, titles ...string) {
			version := fmt.Sprintf("Mon, %02d Jan 2027 20:00:00 GMT", day)
			site.handle(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get(condition) == version {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				sent.Add(1)
				w.Header().Set(validator, version)
				_, _ = io.WriteString(w, rss(titles...))
			})
		}
		w := watch(t, `kind = "feed"; url = %q; limit = 1`, site.url)
		publish(4)
		w.look()
		w.look().has("[s.ok, s.changed]", "true, false")

		publish(11, "a", "b")
		w.look().has("[s.changed, s.new[0].title]", "true, a").handle()
		site.answer(500, "text/plain", "")
		w.look().fails("500")
		publish(11, "a", "b")
		r := w.look().has("[s.changed, s.new[0].title, len(s.items)]", "false, b, 2")
		equal(t, "a stored item's link is readable", strings.Contains(r.Prompt(), "t=b&a=1"), true)
		equal(t, "feeds sent", sent.Load(), 2)

		w.edit(`kind = "feed"; url = "%s/other"`, site.url)
		w.look()
		equal(t, "feeds sent, with another address", sent.Load(), 3)
	}
}

func TestSecretsAreHidden(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Key")
		switch r.URL.Path {
		case "/json":
			_ = json.NewEncoder(w).Encode([]string{key})
		case "/feed":
			w.Header().Set("ETag", "1")
			_, _ = io.WriteString(w, `<rss><channel><item><title><![CDATA[`+key+`]]></title></item></channel></rss>`)
		default:
			http.Error(w, "unknown key "+key, http.StatusForbidden)
		}
	})
	const header = `; headers = { X-Key = "${TOKEN}" }`
	for _, keys := range []string{
		`kind = "http"; url = "` + url + `/json"; items = "s.json"` + header,
		`kind = "http"; url = "` + url + `/refuses"` + header,
		`kind = "feed"; url = "` + url + `/feed"` + header,
		`kind = "command"; run = 'echo "$TOKEN" >&2 && exit 3'`,
		`kind = "file"; path = "a"`,
	} {
		w := watch(t, "%s", keys)
		w.write("a", "- [ ] "+token)
		r := w.look()
		all := fmt.Sprint(r.Value, r.Err, r.Prompt(), r.Summary().String(), r.Sample(), string(w.saved))
		if strings.Contains(all, "s3cr") || !strings.Contains(all, "[secret]") {
			t.Errorf("%s\ngave %s", keys, all)
		}
	}

	w := watch(t, `kind = "file"; path = "a"`)
	w.write("a", `{"account": 12345678}`)
	w.look().has("s.text", `{"account": "[secret]"}`).has("s.json.account", "[secret]")
}
