package feed

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source/link"
)

var (
	site = link.From(&url.URL{Scheme: "https", User: url.User("s3cret"), Host: "example.com", Path: "/news/feed", RawQuery: "key=s3cret"})
	noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
)

func rss(items ...string) string {
	return `<rss version="2.0"><channel><title>Site</title><item>` + strings.Join(items, "</item><item>") + "</item></channel></rss>"
}

func mustParse(t *testing.T, body string) []Item {
	t.Helper()
	entries, err := Parse(body, site, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	var items []Item
	for _, e := range entries {
		items = append(items, e.Item)
	}
	return items
}

// formats each hold the same item.
func formats() map[string]string {
	return map[string]string{
		"RSS 2": "\uFEFF\n<?xml version=\"1.0\"?>" + rss(`<media:title>no</media:title><atom:link rel="self" href="/no"/><guid> a1 </guid>
			<title>R&amp;D&nbsp;up</title><link>one</link><pubDate>Wed, 04 Mar 2026 07:00:00 EST</pubDate>
			<description><![CDATA[<p>Hello <b>you</b></p><script>no</script>]]></description>`),
		"RSS 2, careless": rss("<guid>a1</guid><title>R&D\x0b up&#8;</title><link>one</link><pubdate>2026/03/04 12:00</pubdate>" +
			"<description>Hello <b>you<br></p></description>"),
		"RSS 1": `<rdf:RDF xmlns="http://purl.org/rss/1.0/"><channel><items><rdf:Seq><rdf:li rdf:resource="a1"/></rdf:Seq></items></channel>
			<item rdf:about="a1"><title>R&amp;amp;D up</title><link>/news/one</link><dc:date>2026-03-04T20:00:00+08:00</dc:date>
			<content:encoded>&lt;p>Hello you&lt;/p></content:encoded></item></rdf:RDF>`,
		"Atom": `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/other/"><id>no</id><entry xml:base="../news/">
			<source><id>no</id><title>no</title></source><id>a1</id><title type="html">R&amp;amp;D up</title>
			<link rel="edit" href="no"/><link href="one"/><updated>2026-05-05T00:00:00Z</updated><published>2026-03-04T12:00:00Z</published>
			<content type="xhtml"><div>Hello <i hidden="">no</i><b>you</b></div></content></entry></feed>`,
		"Atom, prefixed": `<a:feed><a:entry><a:id>a1</a:id><a:title>R&amp;D up</a:title><a:link rel="alternate" href="one"/>
			<a:updated>2026-03-04T12:00:00Z</a:updated><media:group><media:description>Hello you</media:description></media:group></a:entry></a:feed>`,
		"RSS 1, with prefixes of its own": `<r:RDF xmlns:rss="http://purl.org/rss/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/"><rss:item r:about="a1">
			<rss:title>R&amp;D up</rss:title><rss:link>one?utm_source=rss</rss:link><d:date>2026-03-04T12:00:00Z</d:date><d:description>Hello you</d:description></rss:item></r:RDF>`,
		"RSS 2, with Atom's elements": `<rss xmlns:a10="http://www.w3.org/2005/Atom"><channel><item><guid>a1</guid><title>R&amp;D up</title><a10:link href="one"/>
			<a10:updated>2026-03-04T12:00:00Z</a10:updated><a10:content>Hello you</a10:content></item></channel></rss>`,
		"Atom, partly prefixed": `<feed xmlns:a="http://www.w3.org/2005/Atom"><a:entry><id>a1</id><a:title>R&amp;D up</a:title><link href="one"/>
			<issued>2026-03-04T12:00:00Z</issued><a:summary>Hello you</a:summary></a:entry></feed>`,
		"JSON Feed": `{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "a1", "title": "R&D up", "url": "one",
			"content_html": "<p>Hello you</p>", "date_published": "2026-03-04T12:00:00Z"}]}`,
	}
}

func TestFormats(t *testing.T) {
	want := []Item{{ID: "a1", Title: "R&D up", Link: "https://example.com/news/one", Summary: "Hello you", Time: noon}}
	for name, body := range formats() {
		if got := mustParse(t, body); !slices.Equal(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for name, body := range formats() {
		for n := range len(body) {
			if items, err := Parse(body[:n], site, time.UTC); err == nil {
				t.Fatalf("%s cut at %d: got %+v", name, n, items)
			}
		}
	}
}

func TestTitles(t *testing.T) {
	for item, want := range map[string]string{
		"<title>Why &lt;div&gt; is no button</title>":        "Why <div> is no button",
		"<title><![CDATA[<b>Bold</b> &amp; new]]></title>":   "Bold & new",
		"<description>&lt;p>First&lt;p>Second</description>": "First",
	} {
		if got := mustParse(t, rss(item))[0].Title; got != want {
			t.Errorf("%s: got %q, want %q", item, got, want)
		}
	}
}

func TestOrder(t *testing.T) {
	var got []string
	for _, item := range mustParse(t, rss("<guid>x</guid><pubDate>never</pubDate>", "<guid>old</guid><pubDate>2020-01-01</pubDate>",
		"<guid>y</guid>", "", "<guid>new</guid><pubDate>2021-01-01</pubDate>", "<guid>y</guid>")) {
		got = append(got, item.ID)
	}
	if want := []string{"new", "old", "x", "y"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIDsOutlastTheNextLook(t *testing.T) {
	for name, item := range map[string]string{
		"title only":  "<title>%s</title><pubDate>%s</pubDate>",
		"shared link": "<link>/status</link><title>%s</title><pubDate>%s</pubDate>",
		"text only":   "<description>%s</description><pubDate>%s</pubDate>",
		"shared guid": "<guid>same</guid><title>%s</title><pubDate>%s</pubDate>",
	} {
		before := mustParse(t, rss(fmt.Sprintf(item, "first", "2026-01-01")))
		after := mustParse(t, rss(fmt.Sprintf(item, "second", "2026-01-03"), fmt.Sprintf(item, "first", "2026-01-02")))
		if len(after) != 2 || after[1].ID != before[0].ID || after[0].ID == before[0].ID {
			t.Errorf("%s: %+v, then %+v", name, before, after)
		}
	}
	if got := mustParse(t, `{"version": "https://jsonfeed.org/version/1", "items": [{"id": 9007199254740993}]}`); got[0].ID != "9007199254740993" {
		t.Errorf("a number: got %+v", got)
	}
}

// The IDs are as they have been stored, whatever is made of the dates and however long the texts.
func TestStoredIDsHold(t *testing.T) {
	const shared = "<guid>same</guid><title>%s</title><pubDate>%s</pubDate>"
	body := rss(
		fmt.Sprintf(shared, "no zone", "2026-03-04 12:00:00"),
		fmt.Sprintf(shared, "中文", "Wed, 04 Mar 2026 12:00:00 CST"),
		fmt.Sprintf(shared, "eastern", "Thu, 05 Mar 2026 12:00:00 ET"),
		"<title>"+strings.Repeat("long ", 100)+"</title>",
		"<description>"+strings.Repeat("字", 2000)+"</description>",
	)
	entries, err := Parse(strings.Replace(body, "<channel>", "<channel><language>zh-CN</language>", 1), site, taipei)
	assert.NoError(t, err)
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	assert.Equal(t, "ids", ids, []string{
		"same", "87d1aced3a877b6b4299362c7fcd0ccf", "9a727ca1f7196f99fab19b85da789cfd", "1ba806e1a28e0decf5d43f48e65da696", "7f3528cd96a88d5d2a333449e78e02e1",
	})
}

func TestEntriesThatDifferAtAllAreKept(t *testing.T) {
	long := "<description>" + strings.Repeat("字", 2000)
	for name, items := range map[string][]string{
		"late in the text": {long + "a</description>", long + "b</description>"},
		"in an odd date":   {"<title>Backup</title><pubDate>5 Mar 2026 1:00 ET</pubDate>", "<title>Backup</title><pubDate>4 Mar 2026 1:00 ET</pubDate>"},
	} {
		alone, both := mustParse(t, rss(items[1])), mustParse(t, rss(items...))
		if len(both) != 2 || both[1].ID != alone[0].ID || both[0].ID == alone[0].ID {
			t.Errorf("%s: %.80v, then %.80v", name, alone, both)
		}
	}
}

func TestTexts(t *testing.T) {
	for content, want := range map[string]string{
		"Vec&lt;T&gt; is faster":  "Vec<T> is faster",
		"rates < 2%, <5 days":     "rates < 2%, <5 days",
		"<![CDATA[1 < 2]]>":       "1 < 2",
		strings.Repeat("字", 2000): strings.Repeat("字", 2000),
	} {
		if got := mustParse(t, rss("<description>"+content+"</description>"))[0].Summary; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := mustParse(t, rss("<link>#top</link>"))[0].Link; got != "https://example.com/news/feed#top" {
		t.Errorf("a link to the feed itself: got %q", got)
	}
}

func TestAFeedMayBeEmpty(t *testing.T) {
	for _, body := range []string{"<rss><channel/></rss>", "<feed/>", `{"version": "https://jsonfeed.org/version/1.1", "items": []}`} {
		if items := mustParse(t, body); len(items) != 0 {
			t.Errorf("%s: got %+v", body, items)
		}
	}
}

func TestWhatIsNotAFeed(t *testing.T) {
	for body, want := range map[string]string{
		`<!doctype html><link rel=alternate type="application/atom+xml" href="all.xml">`:           "HTML page, not a feed: use the feed that it advertises, https://example.com/news/all.xml",
		`<link type="application/rss+xml" href="/a"><link type="application/feed+json" href="/b">`: "feeds that it advertises: https://example.com/a, https://example.com/b",
		"<html><body>Log in":       "HTML page, not a feed: find",
		`{"message": "Not Found"}`: "not a JSON Feed",
		"<Error>Denied</Error>":    "not RSS, Atom or JSON Feed",
		"Too many requests":        "not RSS, Atom or JSON Feed",
		" \n":                      "empty",
	} {
		if _, err := Parse(body, site, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", body, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, body := range formats() {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		items, _ := Parse(strings.ToValidUTF8(string(body), ""), site, time.UTC)
		ids := map[string]bool{"": true}
		for i, item := range items {
			if ids[item.ID] || !utf8.ValidString(item.Title+item.Summary) || i > 0 && item.Time.After(items[i-1].Time) {
				t.Errorf("item %d: %+v", i, item)
			}
			ids[item.ID] = true
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{50, 500, 5000} {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf("<guid>%d</guid><title>Story %[1]d</title><link>/%[1]d</link><pubDate>%s</pubDate><description><![CDATA[%s]]></description>",
				i, noon.Add(time.Duration(i)*time.Hour).Format(time.RFC1123Z), strings.Repeat("<p>Shares <b>rose</b> again in Taipei on strong orders.</p>", 25))
		}
		body := rss(items...)
		b.Run(fmt.Sprintf("%d items", n), func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if got, err := Parse(body, site, time.UTC); len(got) != n {
					b.Fatal(len(got), err)
				}
			}
		})
	}
}
