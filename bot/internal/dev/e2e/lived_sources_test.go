package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

// postsNew is the part of a manifest that posts the titles of the new items of the source s.
const postsNew = `when = "len(s.new) > 0"
payload = { kind = "message", text = '{{ join(map(s.new, .title), " ") }}' }
`

// publishFeed serves an item for each title. It has a date, which stays the same, unless its title has "undated".
func (w *livedIn) publishFeed(path string, date time.Time, titles ...string) {
	var items strings.Builder
	for _, title := range titles {
		fmt.Fprintf(&items, "<item><title>«%s»</title><link>https://example.com/%s?utm_source=rss</link>", title, url.PathEscape(title))
		items.WriteString("<description>&lt;p&gt;Rates &amp;amp; &lt;b&gt;prices&lt;/b&gt;&lt;/p&gt;</description>")
		if !strings.Contains(title, "undated") {
			fmt.Fprintf(&items, "<pubDate>%s</pubDate>", date.Format(time.RFC1123Z))
		}
		items.WriteString("</item>")
	}
	w.publish(path, "application/rss+xml", `<rss version="2.0"><channel><title>News</title>`+items.String()+`</channel></rss>`)
}

func (w *livedIn) feed() use {
	w.job("feed", postsNew+`sources.s = { kind = "feed", url = "SITE/feed" }`)
	// Even the new item is dated before the release's last post, so that its date cannot pass for the proof.
	date := time.Now().Add(-time.Hour)
	w.publishFeed("/feed", date, "old dated", "old undated")
	return use{
		before:    func() { w.runPosting("feed", "«old dated»«old undated»") },
		meanwhile: func() { w.publishFeed("/feed", date, "new dated", "new undated", "old dated", "old undated") },
		after: func() {
			w.runPosting("feed", "«new dated»«new undated»")
			w.runSilent("feed", "when")
		},
	}
}

// backlog leaves items waiting that the feed no longer has.
func (w *livedIn) backlog() use {
	w.job("backlog", postsNew+`sources.s = { kind = "feed", url = "SITE/backlog", limit = 2 }`)
	date := time.Now().Add(-time.Hour)
	w.publishFeed("/backlog", date, "first")
	var waiting []string
	return use{
		before: func() {
			w.runPosting("backlog", "«first»")
			w.publishFeed("/backlog", date, "a", "b", "c", "d", "first")
			posted := w.run("backlog").Text
			waiting = slices.DeleteFunc([]string{"«a»", "«b»", "«c»", "«d»"}, func(mark string) bool { return strings.Contains(posted, mark) })
			assert.Equal(w.T, "the number of items that wait", len(waiting), 2)
		},
		meanwhile: func() { w.publishFeed("/backlog", date, "first") },
		after: func() {
			w.runPosting("backlog", strings.Join(waiting, ""))
			w.runSilent("backlog", "when")
		},
	}
}

// page has what one release's reader keeps and another's leaves out.
func (w *livedIn) page() use {
	w.job("page", `when = "s.changed"
sources.s = { kind = "http", url = "SITE/page" }
payload = { kind = "message", text = "«page» has changed." }`)
	publish := func(price int) {
		w.publish("/page", "text/html", fmt.Sprintf(`<!doctype html><html><head><title>Kettle</title></head><body>
<nav><ul><li><a href="/">Home</a></li><li><a href="/cart?session=8f3a9c2e71">Cart</a></li></ul></nav>
<div id="cookie-consent" class="cookie-banner" role="dialog"><p>We use cookies.</p><button>Accept all</button></div>
<main><h1>The <em>steel</em> kettle</h1><p>It costs $%d<sup>99</sup>, and <a href="/shipping?utm_source=shop">ships</a> in two days.</p>
<div aria-hidden="true"><p>The warranty lasts two years.</p></div>
<details><summary>Does it whistle?</summary><p>It does.</p></details><button disabled>Add to cart</button></main>
<footer>The kettle shop</footer></body></html>`, price))
	}
	publish(39)
	return use{
		before: func() {
			w.runSilent("page", "when")
			publish(35)
			w.runPosting("page", "«page»")
		},
		after: func() {
			w.runSilent("page", "when")
			w.runSilent("page", "when")
			publish(29)
			w.runPosting("page", "«page»")
			w.runSilent("page", "when")
		},
	}
}

// jsonAnswers watches an answer that stays the same, a value that changes, and a list that grows. The ids are too long for an int.
func (w *livedIn) jsonAnswers() use {
	w.job("json-same", `when = "s.changed"
sources.s = { kind = "http", url = "SITE/same" }
payload = { kind = "message", text = "«same»" }`)
	w.job("json-value", `when = "s.changed"
sources.s = { kind = "http", url = "SITE/version", compare = "s.json.version" }
payload = { kind = "message", text = "«{{ s.previous.json.version }} to {{ s.json.version }}»" }`)
	w.job("json-list", postsNew+`sources.s = { kind = "http", url = "SITE/orders", items = "s.json.orders" }`)
	const old = `{"id": 18446744073709551001, "title": "«old order»"}`
	w.publish("/same", "application/json", `{"price": 1.50, "order": `+old+`}`)
	w.publish("/version", "application/json", `{"version": "v1", "order": `+old+`}`)
	w.publish("/orders", "application/json", `{"orders": [`+old+`]}`)
	silent := func(jobs ...string) {
		for _, job := range jobs {
			w.runSilent(job, "when")
		}
	}
	return use{
		before: func() {
			silent("json-same", "json-value")
			w.runPosting("json-list", "«old order»")
		},
		meanwhile: func() {
			w.publish("/version", "application/json", `{"version": "v2", "order": `+old+`}`)
			w.publish("/orders", "application/json", `{"orders": [`+old+`, {"id": 18446744073709551002, "title": "«new order»"}]}`)
		},
		after: func() {
			w.runPosting("json-value", "«v1 to v2»")
			w.runPosting("json-list", "«new order»")
			silent("json-same", "json-value", "json-list")
		},
	}
}

func (w *livedIn) todos() use {
	w.job("todos", postsNew+`sources.s = { kind = "file", path = "notes/todo.md" }`)
	const old = "# This week\n\n- [x] «done task»\n- [ ] «open task»\n"
	w.must(w.Write("notes/todo.md", old))
	return use{
		before:    func() { w.runPosting("todos", "«done task»«open task»") },
		meanwhile: func() { w.must(w.Write("notes/todo.md", old+"- [ ] «new task»\n")) },
		after: func() {
			w.runPosting("todos", "«new task»")
			w.runSilent("todos", "when")
		},
	}
}

func (w *livedIn) calendar() use {
	w.job("calendar", postsNew+`sources.s = { kind = "calendar", url = "SITE/calendar" }`)
	event := func(title string, start time.Time, more string) string {
		const stamp = "20060102T150405Z"
		return fmt.Sprintf("BEGIN:VEVENT\nUID:%[1]s\nSUMMARY:«%[1]s»\nDTSTART:%s\nDTEND:%s\n%sEND:VEVENT\n",
			title, start.UTC().Format(stamp), start.Add(time.Hour).UTC().Format(stamp), more)
	}
	publish := func(events string) {
		w.publish("/calendar", "text/calendar", strings.ReplaceAll("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n"+events+"END:VCALENDAR\n", "\n", "\r\n"))
	}
	soon := time.Now().Add(3 * time.Hour)
	old := event("dentist", soon, "LOCATION:Room 4\n") + event("stand-up", soon.Add(-47*time.Hour), "RRULE:FREQ=DAILY\n")
	publish(old)
	return use{
		before:    func() { w.runPosting("calendar", "«dentist»«stand-up»") },
		meanwhile: func() { publish(old + event("lunch", soon.Add(-time.Hour), "")) },
		after: func() {
			w.runPosting("calendar", "«lunch»")
			w.runSilent("calendar", "when")
		},
	}
}
