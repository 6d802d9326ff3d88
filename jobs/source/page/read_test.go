package page

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source/change"
)

const consentBanner = `<div id="cookie-banner" role="dialog"><p>We use cookies.</p><button>Accept all</button></div>`

func links(n int) string { return strings.Repeat(`<a href="/x">More</a> `, n) }

func TestWhatIsRead(t *testing.T) {
	tests := map[string]struct{ html, want string }{
		"behind a dialog":       {`<div aria-hidden="true">Fees</div>`, "Fees"},
		"closed details":        {`<details><summary>Refunds</summary>14 days</details>`, "Refunds\n\n14 days"},
		"fades in":              {`<p style="opacity:0">Fees`, "Fees"},
		"another tab":           {`<div role=tabpanel hidden>Fees</div>`, "Fees"},
		"panel of a button":     {`<button aria-controls=a>More</button><p>Hi<div id=a style="display:none">Fees</div>`, "More\n\nHi\n\nFees"},
		"answer to a question":  {`<h3>Is it free?</h3><div hidden>No</div>`, "### Is it free?\n\nNo"},
		"state that it is not":  {`<button>Buy</button><div class=sold-out hidden>Sold out</div>`, "Buy"},
		"hidden dialog":         {`<p>Tea<div role=dialog class=panel hidden>Sold out</div>`, "Tea"},
		"shadow root":           {`<x-price><template shadowrootmode=open><style>p{}</style><p>39</p></template></x-price><template>41</template>`, "39"},
		"words in a drawing":    {`<p>Build<svg><title>Badge</title><g><text>is</text><text><tspan>failing</tspan></text></g></svg>`, "Build is failing"},
		"size that is sold out": {`<label><input type=radio name=s>S</label> <label><input type=radio name=s disabled>M</label>`, "S ( ) (disabled) M"},
		"streamed part":         {`<main><!--$?--><template id="B:0"></template>Loading…<!--/$--></main><div hidden id="S:0"><p>Fees</div>`, "Fees"},
		"streamed footer":       {`<p>Tea</p><footer><template id="P:1"></template></footer><div hidden id="S:1">Jobs</div>`, "Tea"},
		"disabled":              {`<button disabled>Buy</button><a aria-disabled=true>Next</a> <input type=submit value=Go disabled>`, "Buy (disabled) Next (disabled) Go (disabled)"},
		"raised cents":          {`<p>$39<sup>99</sup><p>39<sup>99</sup> €<p><b>39</b><b class=price-cents>99</b>`, "$39.99\n\n39.99 €\n\n39.99"},
		"power and ordinal":     {`<p>10<sup>12</sup> on the 1<sup>st</sup>`, "10^12 on the 1st"},
		"scrambled address":     {`<span data-cfemail="016041632f62">[email protected]</span>`, "a@b.c"},
		"scrambled link":        {`<a href="/l/email-protection#026342602c61">Write</a>`, "[Write](https://example.com/l/email-protection#a@b.c)"},
		"address escaped twice": {`<a href="mailto:&amp;#97;&amp;#x40;b.c">Write</a>`, "[Write](mailto:a@b.c)"},

		"consent dialog":       {"<main>Tea" + consentBanner + "</main>", "Tea"},
		"consent bar":          {`<main>茶</main><div style="position: fixed">本網站使用 Cookie。<button>好</button></div>`, "茶"},
		"consent by name":      {`<p>Tea</p><div class=cookieConfirm>We use cookies.<a href="#">OK</a></div>`, "Tea"},
		"cookie policy":        {`<main><div class=cookie-notice>We use cookies.<button>Settings</button></div></main>`, "We use cookies. Settings"},
		"policy with no main":  {`<p>Cookies: a cookie, cookies, cookie.<div id=cookies>We use cookies.<button>Off</button></div>`, "Cookies: a cookie, cookies, cookie.\n\nWe use cookies. Off"},
		"article on consent":   {`<article class=consent><p>Privacy and cookies</p><button>Share</button></article>`, "Privacy and cookies\n\nShare"},
		"dialog with news":     {`<p>Tea<div role=dialog>Cookies are sold out<button>OK</button></div>`, "Tea\n\nCookies are sold out OK"},
		"site's footer":        {`<div><p>Tea</p><div class=footer>© Shop</div></div>`, "Tea"},
		"footer of links":      {`<div><p>Tea</p><footer>` + links(5) + `</footer></div>`, "Tea"},
		"card's footer":        {`<div><p>Tea</p><footer>4.50</footer></div>`, "Tea\n\n4.50"},
		"wrapper with footer":  {`<div class=has-footer><p>Tea</p><p>© Shop</div>`, "Tea\n\n© Shop"},
		"header's menu":        {`<header><p>Closed today</p><div>` + links(3) + `</div></header><p>Tea`, "Tea\n\nClosed today"},
		"search box":           {`<form role=search><button disabled>Search</button></form><p>Tea`, "Tea"},
		"repeated body":        {`<body a=1>Tea<body hidden>pot`, "Teapot"},
		"title inside a shape": {`<svg><title/><style>p{}</style></svg><p>Tea`, "Tea"},
	}
	for name, test := range tests {
		assert.Equal(t, name, mustRead(t, test.html).Text, test.want)
	}
}

func TestOptions(t *testing.T) {
	const source = `<nav>Home</nav><main><p>Tea</p><p class=views>3 looking</p><button disabled>Buy</button></main><footer>Legal</footer>` + consentBanner
	for name, test := range map[string]struct {
		options Options
		want    string
	}{
		"ignore":                 {Options{Ignore: []string{".views", "button", "#absent"}}, "Tea"},
		"ignore counts as given": {Options{Ignore: []string{"p:first-child", "p:nth-child(2)"}}, "Buy (disabled)"},
		"furniture":              {Options{Selector: "nav, footer, #cookie-banner p"}, "Home\n\nLegal\n\nWe use cookies."},
		"both":                   {Options{Selector: "main p", Ignore: []string{".views"}}, "Tea"},
		"selected control":       {Options{Selector: "main button"}, "Buy (disabled)"},
	} {
		got, err := read(t, source, test.options)
		assert.NoError(t, err)
		assert.Equal(t, name, got, Content{Text: test.want, HTML: true})
	}
	_, err := read(t, source, Options{Ignore: []string{"a["}})
	assert.Contains(t, fmt.Sprint(err), "not a CSS selector")
}

func TestSelectorsThatWouldWatchNothingFail(t *testing.T) {
	_, err := read(t, `<nav>Home</nav><main>Tea</main>`, Options{Ignore: []string{"main"}})
	assert.Contains(t, fmt.Sprint(err), "ignoring main leaves nothing")
	assert.Contains(t, fmt.Sprint(CheckSelector(".ad，.views")), "full-width")
	assert.NoError(t, CheckSelector(`a[title="甲，乙"], p:contains("：")`))
}

func TestPagesThatCannotBeSeen(t *testing.T) {
	const (
		script = `<script src=/app.js></script>`
		form   = `<form><label>Name <input name=u></label><input type=password><button>Go</button></form>`
	)
	type signs struct {
		Waits, SignIn bool
		Refresh       string
	}
	for name, test := range map[string]struct {
		html, selector string
		want           signs
	}{
		"empty shell":              {html: `<title>App</title><noscript>Enable JavaScript</noscript><div id=root></div>` + script, want: signs{Waits: true}},
		"loading":                  {html: `<div>Loading…</div>`, want: signs{Waits: true}},
		"loading in Chinese":       {html: `<div>資料載入中，請稍候...</div>`, want: signs{Waits: true}},
		"asks for scripts":         {html: `<p>You need to enable JavaScript to run this app.`, want: signs{Waits: true}},
		"loading among menus":      {html: `<title>Shop</title><nav>Home</nav><h1>Shop</h1><p>Loading...` + script + consentBanner, want: signs{Waits: true}},
		"shell with selector":      {html: `<div id=root></div>` + script, selector: ".price", want: signs{Waits: true}},
		"shell in a frame":         {html: `<a href=#main>Skip to content</a><header>Acme <a href=/cart>Cart</a></header><nav>Home</nav><div id=app></div>` + script, want: signs{Waits: true}},
		"shell under a heading":    {html: `<h1>Products</h1><p>Loading products, please wait…` + script, want: signs{Waits: true}},
		"unfilled template":        {html: `<div id=app><p>{{ product.name }}<p>${{ price }}</div>` + script, want: signs{Waits: true}},
		"check of the browser":     {html: `<p>Checking your browser before accessing example.com.` + script, want: signs{Waits: true}},
		"empty mount beside words": {html: `<h1>Lamp</h1><p>Sold out<div id=root></div>` + script},
		"price in the heading":     {html: `<h1>39 euros</h1><div id=root></div>` + script},
		"menus alone":              {html: `<nav>Home</nav>` + script},
		"short page":               {html: `OK` + script},
		"about loading":            {html: `<p>Loading dock closed` + script},
		"one part is loading":      {html: `<p>Sold out<p>Loading…` + script},
		"empty part":               {html: `<p>Status<ul id=alerts></ul>`, selector: "#alerts"},
		"shell with a product":     {html: `Loading…<script type=application/ld+json>{"@type":"Product","name":"Lamp"}</script>`},

		"bare form":           {html: form, want: signs{SignIn: true}},
		"sign-in page":        {html: `<nav>Home</nav><main><h1>請先登入</h1><p>會員專區` + form + `</main>`, want: signs{SignIn: true}},
		"form under a name":   {html: `<h1>Acme Portal</h1>` + form + `<a href=/reset>Forgot it?</a>`, want: signs{SignIn: true}},
		"address first":       {html: `<title>Sign in</title><h1>Welcome back</h1><form><input type=email><button>Next</button></form>`, want: signs{SignIn: true}},
		"newsletter":          {html: `<title>News</title><form><input type=email><button>Next</button></form>`},
		"box in the header":   {html: `<header>` + form + `</header><main>No parcels</main>`},
		"box on a short page": {html: `<h1>Lamp</h1><p>In stock, 39 euros.</p>` + form},
		"box on a long page":  {html: `<h1>Log in for more</h1>` + strings.Repeat(prose, 9) + form},
		"hidden form":         {html: `<p>OK<div hidden>` + form + `</div>`},

		"redirect":          {html: `<meta http-equiv=Refresh content="0; URL='/new?a=1'">Moved`, want: signs{Refresh: "https://example.com/new?a=1"}},
		"reload":            {html: `<meta http-equiv=refresh content=5>OK`},
		"reload by address": {html: `<meta http-equiv=refresh content="5;url=/a/b?key=s3cret">OK`},
		"session's end":     {html: `<meta http-equiv=refresh content="900;url=/out">OK`},
		"without scripts":   {html: `<noscript><meta http-equiv=refresh content="0;url=/plain"></noscript>OK`},
		"only without":      {html: `<noscript><meta http-equiv=refresh content="0;url=/plain"></noscript>`, want: signs{Waits: true, Refresh: "https://example.com/plain"}},
	} {
		got, _ := read(t, test.html, Options{Selector: test.selector})
		assert.Equal(t, name, signs{got.WaitsForScripts, got.SignIn, got.Refresh}, test.want)
	}
}

func TestProduct(t *testing.T) {
	linked := func(data string) string { return `<script type="application/ld+json">` + data + `</script>` }
	lamp := &Product{Name: "Lamp", Price: new(39.9), Currency: "EUR", InStock: new(true)}
	const offer = `{"@id":"#o","price":"39.90","priceCurrency":"EUR","availability":"https://schema.org/InStock"}`
	for name, test := range map[string]struct {
		html string
		want *Product
	}{
		"one offer": {linked(`{"@type":"Product","name":"Lamp","offers":` + offer + `}`), lamp},
		"graph":     {linked(`{"@graph":[{"@type":"WebSite","name":"Shop"},{"@type":["Product"],"name":"Lamp","offers":{"@id":"#o"}},` + offer + `]}`), lamp},
		"lowest in stock": {linked(`[{"@type":"Product","name":"Lamp","offers":[{"price":9,"availability":"SoldOut"},` + offer +
			`,{"price":50,"availability":"InStock"}]}]`), lamp},
		"aggregate": {linked(`{"@type":"Product","offers":{"@type":"AggregateOffer","lowPrice":"1,299","priceCurrency":"TWD"}}`), &Product{Price: new(1299.0), Currency: "TWD"}},
		"variants":  {linked(`{"@type":"ProductGroup","name":"Lamp","hasVariant":[{"offers":` + offer + `}]}`), lamp},
		"sold out":  {linked(`{"@type":"Product","offers":{"price":"ask","availability":"http://schema.org/OutOfStock"}}`), &Product{InStock: new(false)}},
		"microdata": {`<div itemscope itemtype="https://schema.org/Product"><p itemprop=brand itemscope><b itemprop=name>Acme</b></p><h1 itemprop=name>Lamp</h1>` +
			`<p itemprop=offers itemscope><b itemprop=price>39,90 €</b><meta itemprop=priceCurrency content=EUR><link itemprop=availability href="https://schema.org/InStock">`, lamp},
		"article": {linked(`{"@type":"Article","name":"Lamps"}`), nil},
		"no JSON": {linked(`<not json>`), nil},
	} {
		assert.Equal(t, name, mustRead(t, test.html).Product, test.want)
	}
	assert.Equal(t, "text", mustRead(t, linked(`{"@type":"Product","name":"Lamp","offers":`+offer+`}`)+"Brass").Text, "[product] Lamp, 39.9 EUR, in stock\n\nBrass")
}

func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestLimits(t *testing.T) {
	for want, source := range map[string]string{
		"more than 750000 tags":     strings.Repeat("<br>", maxParts+1),
		"more than 1000 attributes": "<p" + numbered(" a%d", maxAttributes+1) + ">",
		"more than 16 MiB":          `<base href="/` + strings.Repeat("x", 1900) + `/">` + strings.Repeat("<a href=y>y</a>", 9000),
	} {
		_, err := read(t, source, Options{})
		assert.Contains(t, fmt.Sprint(err), want)
	}
	assert.Equal(t, "a fragment", Fragment("a<p"+numbered(" a%d", maxAttributes+1)+">b<p>c"), "a\nb\nc")
}

func TestReadStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := answerOf(article(3)).Read(ctx, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDiffers(t *testing.T) {
	const earlier = "Home\n\n# Lamp\n\nA **brass** lamp, [made here](https://example.com/us?v=a1 \"About us\").\n\n1. Now 39 euros\n\nSold out\n\nSeen 3 minutes ago\n\n" +
		"Ships from Ghent.\n\nWe use cookies.\n\nAccept all\n\nShop, Main Street 1"
	const source = `<nav>Home</nav><main><h1>Lamp</h1><p>A <b>brass</b><i aria-hidden=true>★ 5</i> lamp, <a href="/us?v=a1" title="About us">made here</a>.</p>` +
		`<ol><li>Now 39 euros</ol><div>Sold out</div><p>Seen 3 minutes ago<p>Ships from Ghent.</p><div aria-hidden=true><p>Fees</div></main>` + consentBanner + `<footer>Shop, Main Street 1</footer>`
	for name, test := range map[string]struct {
		old, now string
		want     bool
	}{
		"the same":        {"", "", false},
		"token":           {"v=a1", "v=b2", false},
		"age":             {"3 minutes", "2 hours", false},
		"banner has gone": {consentBanner, "", false},
		"footer":          {"Main Street 1", "High Road 2", false},
		"menu":            {"Home", "Start", false},
		"price":           {"39", "390", true},
		"word":            {"brass", "steel", true},
		"state":           {"Sold out", "In stock", true},
		"line removed":    {"<div>Sold out</div><p>Seen 3 minutes ago", "", true},
		"new paragraph":   {"</main>", "<p>Now 20% off.</main>", true},
	} {
		assert.Equal(t, name, answerOf(strings.Replace(source, test.old, test.now, 1)).Differs(t.Context(), Options{}, earlier), test.want)
	}
	assert.Equal(t, "selected price", answerOf("<p>Tea<p id=p>41").Differs(t.Context(), Options{Selector: "#p"}, "39"), true)
	assert.Equal(t, "ignored part", answerOf("<p>Tea<p id=p>9 looking<p>Pot").Differs(t.Context(), Options{Ignore: []string{"#p"}}, "Tea\n3 looking\nPot"), false)
	plain := Answer{Body: []byte("up\n"), ContentType: "text/plain"}
	assert.Equal(t, "plain text", []bool{plain.Differs(t.Context(), Options{}, "up"), plain.Differs(t.Context(), Options{}, "down")}, []bool{false, true})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		article(1), invisible, consentBanner, "<table><td><b><p>x</b><td>", "<ol start=9><li><pre>`</pre><svg><title>", "<base href=%><a href=//>x",
		`<template id=B:0></template><!--/$--><div hidden id=S:0>$1<sup>00`, `<meta http-equiv=refresh content="0;x"><input type=password>`,
		`<script type=application/ld+json>{"@type":"Product","offers":[{"price":"1,0"}]}</script>`, `<p itemscope itemtype=Product><a itemprop=price data-cfemail=0160>`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if text := Fragment(source); !utf8.ValidString(text) || text != strings.TrimSpace(text) || strings.Contains(text, "  ") {
			t.Errorf("Fragment gave %q", text)
		}
		for _, o := range []Options{{}, {Selector: "p, td, a", Ignore: []string{"b"}}} {
			content, err := read(t, source, o)
			if !utf8.ValidString(content.Text) || err != nil && content.Text != "" {
				t.Errorf("with %v, Read gave %q and %v", o, content.Text, err)
			}
			answerOf(source).Differs(t.Context(), o, source)
		}
	})
}

// ordinaryPage is about 500 KB, in the proportions of a real page: mostly scripts and attributes, and a fifth of it words.
func ordinaryPage() string {
	script := "<script>" + strings.Repeat(`window.data.push({"id":12345,"text":"some words"});`, 3000) + "</script>"
	menu := "<nav><ul>" + numbered(`<li class="menu-item"><a class="menu-link" href="/topic/%d"><svg viewBox="0 0 8 8"><path d="M0 0h8v8z"/></svg>Topic</a>`, 500) + "</ul></nav>"
	sections := numbered(`<section class="block wide" data-index="%[1]d"><h2 class="title">Part %[1]d</h2><div class="row"><p class="text">`+prose+prose+
		`<a class="link" href="/notes/%[1]d?ref=page">Notes</a></p><ul><li><span class="item">One thing</span><li><b>Another</b></ul></div></section>`, 600)
	return "<title>Rates</title>" + script + menu + "<main><h1>Rates</h1>" + sections + "</main><footer>" + links(40) + "</footer>"
}

// BenchmarkLook is the work of a look at a page that has not changed.
func BenchmarkLook(b *testing.B) {
	answer := answerOf(ordinaryPage())
	b.SetBytes(int64(len(answer.Body)))
	b.ReportAllocs()
	for b.Loop() {
		content, err := answer.Read(b.Context(), Options{})
		assert.NoError(b, err)
		change.Noise{}.Digest(change.Version{Text: content.Text, Page: true})
	}
}
