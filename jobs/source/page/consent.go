package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxBannerDepth bounds how many elements that look like banners, each inside the last, are weighed.
	maxBannerDepth = 4
	// maxBannerText is the longest that a banner can be if only its name sets it apart from the content.
	maxBannerText = 1000
)

// findBanners notes the consent banners under n.
func (d *document) findBanners(n *html.Node, inContent bool, depth int) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode, d.unreachable[child], d.ctx.Err() != nil:
		case !d.looksLikeBanner(child, inContent):
			d.findBanners(child, inContent || isMain(child) || child.DataAtom == atom.Article, depth)
		case asksForConsent(child):
			d.banners[child] = true
		case depth > 1:
			d.findBanners(child, inContent, depth-1)
		}
	}
}

// looksLikeBanner reports whether an element floats over the page, or is named as a consent banner.
func (d *document) looksLikeBanner(n *html.Node, inContent bool) bool {
	if n.DataAtom == atom.Body || n.DataAtom == atom.Html || len(n.Attr) == 0 && n.DataAtom != atom.Dialog {
		return false
	}
	if isDialog(n) {
		return findFunc(n, isMain) == nil
	}
	if d.landmarks[n] {
		return false
	}
	floats := declares(attribute(n, "style"), "position:fixed") || isCalled(n, "fixed", "fixed-bottom")
	switch {
	case !isNamedForConsent(n):
		return floats
	case floats, isNamedAsOverlay(n):
		return true
	case inContent, isNamed(n, "policy", "statement", "declaration", "table", "list", "page", "article"):
		return false
	}
	// Without a <main>, such a name may be that of a part of a page about cookies.
	return d.hasMain || len(d.opening(n, nil)) < maxBannerText && !d.isAboutCookies(n)
}

// isAboutCookies reports whether the page, apart from one element, starts by speaking of cookies again and again.
func (d *document) isAboutCookies(apart *html.Node) bool {
	const minMentions = 4
	if d.aboutCookies == nil {
		text := d.opening(d.root, func(n *html.Node) bool { return n == apart || d.isMenu(n, inPage) })
		d.aboutCookies = new(strings.Count(strings.ToLower(text), "cookie") >= minMentions)
	}
	return *d.aboutCookies
}

func isNamedAsOverlay(n *html.Node) bool {
	return isNamed(n, "banner", "bar", "popup", "modal", "dialog", "overlay", "toast", "cookiebanner", "cookiebar")
}

func isNamedForConsent(n *html.Node) bool {
	for _, a := range n.Attr {
		if (a.Key == "id" || a.Key == "class" || a.Key == "aria-label" || a.Key == "data-testid") && mentions(strings.ToLower(a.Val), "cookie", "consent", "gdpr") {
			return true
		}
	}
	return false
}

// asksForConsent reports whether an element speaks of a site's cookies, and has something to answer with.
func asksForConsent(n *html.Node) bool {
	text := strings.ToLower(plainText(n))
	if isNamedForConsent(n) && (isDialog(n) || isNamedAsOverlay(n)) {
		return speaksOfCookies(text) || mentions(text, "accept all", "reject all", "全部接受", "接受全部") || mentions(text, "partners", "privacy") && findFunc(n, isAnswer) != nil
	}
	return speaksOfCookies(text) && findFunc(n, isAnswer) != nil
}

// mentionsCookies and speaksOfCookies take a text in lower case.
func mentionsCookies(text string) bool {
	return mentions(text, "cookie", "クッキー", "쿠키", "tracking technolog", "traceurs")
}

// speaksOfCookies tells a site's cookies from a baker's.
func speaksOfCookies(text string) bool {
	return mentionsCookies(text) && mentions(text,
		"use cookie", "uses cookie", "using cookie", "use of cookie", "consent", "privacy", "accept", "agree", "reject", "experience", "essential", "necessary",
		"analytics", "preferences", "settings", "使用", "同意", "接受", "隱私", "隐私", "사용", "verwend", "nutz", "utili", "usamos", "gebruik")
}

func isAnswer(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Button, atom.Input:
		return true
	case atom.A:
		href := attribute(n, "href")
		return href == "" || href[0] == '#' || strings.HasPrefix(href, "javascript:") || isNamed(n, "accept", "agree", "btn", "button")
	}
	return attribute(n, "role") == "button" || isNamed(n, "btn", "button", "close")
}
