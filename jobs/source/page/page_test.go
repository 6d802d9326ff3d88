package page

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source/link"
)

var site = link.From(&url.URL{Scheme: "https", User: url.User("s3cret"), Host: "example.com", Path: "/a/b", RawQuery: "key=s3cret"})

const (
	prose     = "The central bank left its rate alone on Thursday, as most had expected, and said that prices were cooling. "
	invisible = `<script>s3cret()</script><style>.s3cret{}</style><!-- s3cret --><p hidden>s3cret</p>` +
		`<div style="color:red; DISPLAY : none !important"><div>s3cret</div>s3cret</div><span style="visibility:hidden">s3cret</span>`
)

func answerOf(source string) Answer {
	return Answer{Body: []byte(source), ContentType: "text/html; charset=utf-8", Base: site}
}

func read(t testing.TB, source string, o Options) (Content, error) {
	return answerOf(source).Read(t.Context(), o)
}

func mustRead(t testing.TB, source string) Content {
	t.Helper()
	content, err := read(t, source, Options{})
	assert.NoError(t, err)
	return content
}

func TestPage(t *testing.T) {
	tests := map[string]struct{ html, want string }{
		"one word":                   {"OK" + invisible, "OK"},
		"status board":               {`<nav>Home</nav><h1>Status</h1><table><tr> <th>API</th> <td><img alt="up" src="data:,x"></td><tr><td>Web<td>down</table><footer>Legal</footer>`, "# Status\n\nAPI | up\nWeb | down"},
		"list of links":              {`<ul><li><a href="v2">v2.0</a><li><a href="#v1">v1.0</a></ul>`, "- [v2.0](https://example.com/a/v2)\n- v1.0"},
		"base tag":                   {`<base href="/docs/"><a href="x">x</a>`, "[x](https://example.com/docs/x)"},
		"nothing escaped":            {"<p>1. a_b * 2 &lt; 3 &amp; 4", "1. a_b * 2 < 3 & 4"},
		"only navigation":            {"<nav>Home</nav>", "Home"},
		"only a title":               {"<title>App</title><div id=root></div>", "App"},
		"huge spans":                 {`<table><tr><td colspan=99999999 rowspan=99999999>a<td>b</table>`, "a | b"},
		"emphasis":                   {"<p><b>sold</b>&nbsp;<i>o<u>u</u></i>&shy;t", "sold out"},
		"struck price":               {"<p><del>99</del> 79<s></s>", "~~99~~ 79"},
		"buttons":                    {`<button>Add</button><button>Buy</button><input type=submit value="Sold out"><input type=hidden value=s3cret>`, "Add Buy Sold out"},
		"links that go nowhere":      {`<a href="JavaScript:void(0)">Share</a> <a href="/a/b?key=s3cret#x">Top</a> <a>Name</a>`, "Share Top Name"},
		"link to another page of it": {`<a href="?page=2&utm_source=x">Next</a>`, "[Next](https://example.com/a/b?page=2)"},
		"card":                       {`<a href="/k"><h2>Kettle</h2><p>39</p></a><a href="/t"><p>Tea</p></a>`, "[## Kettle\n39](https://example.com/k)\n[Tea](https://example.com/t)"},
		"numbered and nested":        {"<ol start=3><li><p>a<ul><li>b</ul><li><li>c</ol>", "3. a\n  - b\n5. c"},
		"preformatted":               {"<pre>a  b\n  c</pre>", "a  b\n  c"},
		"content first":              {"<header>Closed today</header><aside>Ad</aside><main>Ferry</main>", "Ferry\n\nClosed today\n\nAd"},
		"menu of links":              {`<div class="top-menu"><a href=/x>News</a></div><main>Ferry</main>`, "Ferry"},
		"menu of dishes":             {`<div class=menu><a href=/s>Soup</a> 4.50</div><main>Welcome</main>`, "Welcome\n\n[Soup](https://example.com/s) 4.50"},
		"menu that may be content":   {`<div class=menu><a href=/s>Soup</a></div><p>Welcome`, "Welcome\n\n[Soup](https://example.com/s)"},
		"unclosed nav":               {"<p>Hi</p><nav>Home<main>Ferry</main>", "Ferry\n\nHi\n\nHome"},
	}
	for name, test := range tests {
		if got := mustRead(t, test.html).Text; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func article(paragraphs int) string {
	return `<title>Rates hold | Daily</title><div class="sidebar"><a href="/x">Most read</a></div><article><h1>Rates hold</h1>` + invisible +
		strings.Repeat("<p>"+strings.Repeat(prose, 4)+`<a href="/more">More</a></p>`, paragraphs) + "</article>"
}

func TestPageKeepsShortLinesBesideAnArticle(t *testing.T) {
	got := mustRead(t, article(3)+"<div><span>Sold out</span></div>").Text
	if !strings.HasPrefix(got, "# Rates hold") || strings.Count(got, strings.TrimSpace(prose)) != 12 || strings.Contains(got, "s3cret") ||
		!strings.HasSuffix(got, "Sold out\n\n[Most read](https://example.com/x)") {
		t.Errorf("got %q", got)
	}
}

func TestAnswer(t *testing.T) {
	const big5 = "\xa4\xa4\xa4\xe5"
	late := strings.Repeat("x", 2000) + "中文"
	for name, test := range map[string]struct{ contentType, body, key, selector, want string }{
		"charset in the header":   {contentType: "text/plain; charset=big5", body: big5, want: "中文"},
		"charset in the page":     {contentType: "text/html", body: `<meta charset="big5"><p>` + big5, want: "中文"},
		"charset late in a page":  {body: "<html>" + strings.Repeat("<link>", 400) + `<meta http-equiv=Content-Type content="text/html; charset=big5">` + big5, want: "中文"},
		"key against the header":  {contentType: "text/plain; charset=iso-8859-1", body: "中文", key: "utf-8", want: "中文"},
		"UTF-8 after much ASCII":  {contentType: "text/html", body: late, want: late},
		"BOM":                     {contentType: "application/json", body: "\uFEFF{}", want: "{}"},
		"JSON with a bad byte":    {contentType: "application/json", body: "\"中\xff\"", want: "\"中\uFFFD\""},
		"JSON labelled as HTML":   {contentType: "text/html", body: `{"a":"<b>x</b>"}`, want: `{"a":"<b>x</b>"}`},
		"HTML with no type":       {body: "<html><p>up<script>x()</script>", want: "up"},
		"text that holds tags":    {contentType: "text/plain", body: "<b>x</b>", want: "<b>x</b>"},
		"selector, whatever type": {contentType: "text/plain", body: "<p>no<p id=v>42", selector: "#v", want: "42"},
	} {
		got, err := Answer{Body: []byte(test.body), ContentType: test.contentType, Charset: test.key}.Read(t.Context(), Options{Selector: test.selector})
		if got.Text != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got.Text, err, test.want)
		}
	}
	if _, err := (Answer{Body: []byte("<p>" + big5), ContentType: "text/html"}).Read(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "charset") {
		t.Errorf("a page that declares nothing: got %v", err)
	}
	picture, err := Answer{Body: []byte("\x89PNG\r\n\x1a\n\xff\xfe\xfd"), ContentType: "image/png"}.Read(t.Context(), Options{})
	if err != nil || !strings.HasPrefix(picture.Text, "[image/png, 11 bytes, SHA-256 ") {
		t.Errorf("a picture: got %q, %v", picture.Text, err)
	}
}

func TestPageKeepsEveryRelease(t *testing.T) {
	var page strings.Builder
	for i, sentences := range []int{1, 12, 5, 6} {
		fmt.Fprintf(&page, "<section><div><h2>v%d.0</h2><div class=content><p>%s</p></div></div></section>", i, strings.Repeat(prose, sentences))
	}
	got := mustRead(t, page.String()).Text
	for i := range 4 {
		if !strings.Contains(got, fmt.Sprintf("v%d.0", i)) {
			t.Errorf("v%d.0 is missing from %q", i, got)
		}
	}
}

// awkwardPages each hold the word "needle", among about n tags.
func awkwardPages(n int) map[string]string {
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	nest := func(tag string, depth int) string {
		return strings.Repeat("<"+tag+">", depth) + "<p>" + prose + prose + "needle</p>" + strings.Repeat("</"+tag+">", depth)
	}
	return map[string]string{
		"deep":       nest("div", n),
		"deep often": strings.Repeat(nest("div", 400), n/400),
		"quotes":     strings.Repeat(nest("blockquote", 50), n/50),
		"wide":       strings.Repeat("<p>"+prose+prose+"needle</p>", n),
		"inline":     strings.Repeat("<b>needle</b><br>", n),
		"stray ends": strings.Repeat("needle</x>", n),
		"bodies":     numbered("<body a%d=1>", n) + "needle",
		"long class": `<div class="` + strings.Repeat("a ", n) + `">needle` + strings.Repeat("<p hidden></p>", n),
		"fostered":   "<table>" + strings.Repeat("needle<tr>", n),
		"misnested":  strings.Repeat("<b><p>needle</b></p>", n),
		"dialogs":    strings.Repeat(nest("dialog", 100), n/100),
		"unclosed":   "<p>" + unclosed.String() + strings.Repeat("<p>needle", n),
	}
}

func TestAwkwardPagesKeepTheirText(t *testing.T) {
	for name, page := range awkwardPages(4000) {
		if got := mustRead(t, invisible+page).Text; !strings.Contains(got, "needle") || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %.60q", name, got)
		}
	}
}

func TestSelect(t *testing.T) {
	const page = `<title>Shop</title><h1>Tea</h1><div class=price>4.50` + invisible + `</div>` +
		`<ul><li><a href="/1">one</a><li>two<ul><li>deep</ul></ul><div hidden><em>s3cret</em></div>`
	for selector, want := range map[string]string{
		"h1": "Tea", "title": "Shop", ".price, h1": "Tea\n\n4.50", "li a": "[one](https://example.com/1)", "li:nth-child(2)": "two\n\n- deep",
	} {
		if got, err := read(t, page, Options{Selector: selector}); got.Text != want || err != nil || CheckSelector(selector) != nil {
			t.Errorf("%s: got %q, %v; want %q", selector, got.Text, err, want)
		}
	}
	for selector, want := range map[string]string{"#gone": "matches nothing", "em": "matches nothing", "script": "matches nothing", "a[": "not a CSS selector"} {
		if _, err := read(t, page, Options{Selector: selector}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", selector, err, want)
		}
	}
	if CheckSelector("a[") == nil {
		t.Error("CheckSelector accepts a[")
	}
	if _, err := read(t, awkwardPages(1000)["deep"], Options{Selector: "p"}); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("a deep page: got %v", err)
	}
}

func TestFragment(t *testing.T) {
	for html, want := range map[string]string{
		"<p>One &amp;\n <b>tw</b>o</p><p>中文<br>x": "One & two\n中文\nx",
		"a" + invisible + "b":                     "a\nb",
		"<head><title>T</title><body>text":        "text",
		"<p hidden>no<p>yes":                      "yes",
		"<div><span hidden>no</div>yes":           "yes",
		"<img hidden>yes<title/> too":             "yes too",
		"<tr><td>a<td>b<tr><td>c":                 "a b\nc",
		"1 < 2, cut <a href=\"htt":                "1 < 2, cut",
	} {
		if got := Fragment(html); got != want {
			t.Errorf("%q: got %q, want %q", html, got, want)
		}
	}
}

func BenchmarkPage(b *testing.B) {
	for _, n := range []int{400, 4000, 40000} {
		pages := awkwardPages(n)
		pages["article"] = article(n / 10)
		for name, page := range pages {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					if mustRead(b, page).Blank {
						b.Fatal("the page is blank")
					}
				}
			})
		}
	}
}
