package readable

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

var site = &url.URL{Scheme: "https", User: url.User("s3cret"), Host: "example.com", Path: "/a/b", RawQuery: "key=s3cret"}

const (
	prose     = "The central bank left its rate alone on Thursday, as most had expected, and said that prices were cooling. "
	invisible = `<script>s3cret()</script><style>.s3cret{}</style><!-- s3cret --><p hidden>s3cret</p>` +
		`<div style="color:red; DISPLAY : none !important"><div>s3cret</div>s3cret</div><span aria-hidden="true">s3cret</span>`
)

func TestPage(t *testing.T) {
	tests := map[string]struct{ html, want string }{
		"one word":        {"OK" + invisible, "OK"},
		"status board":    {`<nav>Home</nav><h1>Status</h1><table><tr> <th>API</th> <td><img alt="up" src="data:,x"></td><tr><td>Web<td>down</table><footer>Legal</footer>`, "# Status\n\nAPI | up\nWeb | down"},
		"list of links":   {`<ul><li><a href="v2">v2.0</a><li><a href="#v1">v1.0</a></ul>`, "- [v2.0](https://example.com/a/v2)\n- [v1.0](https://example.com/a/b#v1)"},
		"base tag":        {`<base href="/docs/"><a href="x">x</a>`, "[x](https://example.com/docs/x)"},
		"nothing escaped": {"<p>1. a_b * 2 &lt; 3 &amp; 4", "1. a_b * 2 < 3 & 4"},
		"only navigation": {"<nav>Home</nav>", "Home"},
		"only a title":    {"<title>App</title><div id=root></div>", "App"},
		"huge spans":      {`<table><tr><td colspan=99999999 rowspan=99999999>a<td>b</table>`, "a | b"},
	}
	for name, test := range tests {
		if got, err := Page(test.html, site); got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func article(paragraphs int) string {
	return `<title>Rates hold | Daily</title><div class="sidebar"><a href="/x">Most read</a></div><article><h1>Rates hold</h1>` + invisible +
		strings.Repeat("<p>"+strings.Repeat(prose, 4)+`<a href="/more">More</a></p>`, paragraphs) + "</article>"
}

func TestPageKeepsOnlyTheArticle(t *testing.T) {
	got, err := Page(article(3), site)
	if err != nil || strings.Count(got, "# Rates hold") != 1 || strings.Count(got, strings.TrimSpace(prose)) != 12 ||
		!strings.Contains(got, "(https://example.com/more)") || strings.Contains(got, "Most read") || strings.Contains(got, "s3cret") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPageKeepsEveryRelease(t *testing.T) {
	var page strings.Builder
	for i, sentences := range []int{1, 12, 5, 6} {
		fmt.Fprintf(&page, "<section><div><h2>v%d.0</h2><div class=content><p>%s</p></div></div></section>", i, strings.Repeat(prose, sentences))
	}
	got, err := Page(page.String(), nil)
	for i := range 4 {
		if err != nil || !strings.Contains(got, fmt.Sprintf("v%d.0", i)) {
			t.Errorf("v%d.0 is missing from %q, %v", i, got, err)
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
		"unclosed":   "<p>" + unclosed.String() + strings.Repeat("<p>needle", n),
	}
}

func TestAwkwardPagesKeepTheirText(t *testing.T) {
	for name, page := range awkwardPages(4000) {
		if got, err := Page(invisible+page, nil); err != nil || !strings.Contains(got, "needle") || strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %.60q, %v", name, got, err)
		}
	}
}

func TestSelect(t *testing.T) {
	const page = `<title>Shop</title><h1>Tea</h1><div class=price>4.50` + invisible + `</div>` +
		`<ul><li><a href="/1">one</a><li>two<ul><li>deep</ul></ul><div hidden><em>s3cret</em></div>`
	for selector, want := range map[string]string{
		"h1": "Tea", "title": "Shop", ".price, h1": "Tea\n\n4.50", "li a": "[one](https://example.com/1)", "li:nth-child(2)": "two\n\n- deep",
	} {
		if got, err := Select(page, selector, site); got != want || err != nil || CheckSelector(selector) != nil {
			t.Errorf("%s: got %q, %v; want %q", selector, got, err, want)
		}
	}
	for selector, want := range map[string]string{"#gone": "matches nothing", "em": "matches nothing", "script": "matches nothing", "a[": "not a CSS selector"} {
		if _, err := Select(page, selector, site); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", selector, err, want)
		}
	}
	if CheckSelector("a[") == nil {
		t.Error("CheckSelector accepts a[")
	}
	if _, err := Select(awkwardPages(1000)["deep"], "p", nil); err == nil || !strings.Contains(err.Error(), "nested") {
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

func TestCut(t *testing.T) {
	for text, want := range map[string]string{"": "", "一二三": "一二三", "一二三四": "一二…"} {
		if got := Cut(text, 3); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzPage(f *testing.F) {
	for _, seed := range []string{article(2), invisible, "<table><td><b><p>x</b><td>", "<ol start=9><li><pre>`</pre><svg><title>", "<base href=%><a href=//>x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if text := Fragment(source); !utf8.ValidString(text) || text != strings.TrimSpace(text) || strings.Contains(text, "  ") {
			t.Errorf("Fragment gave %q", text)
		}
		if _, err := Page(source, site); err != nil {
			t.Error(err)
		}
		if text, err := Select(source, "p, td, a", site); err != nil && text != "" {
			t.Errorf("Select gave both %q and %v", text, err)
		}
	})
}

func BenchmarkPage(b *testing.B) {
	for _, n := range []int{400, 4000, 40000} {
		pages := awkwardPages(n)
		pages["article"] = article(n / 10)
		for name, page := range pages {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				b.SetBytes(int64(len(page)))
				for b.Loop() {
					if _, err := Page(page, site); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
