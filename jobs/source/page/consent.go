package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// findBanners notes the consent banners under n. Nothing inside an element that
// was weighed and is no banner is weighed again for the same reason, so that time stays linear.
func (d *document) findBanners(n *html.Node, inContent bool) {
	d.findBannersWithin(n, inContent, maxBannerDepth)
}

// maxBannerDepth bounds how many elements that look like banners, each inside the last, are weighed.
const maxBannerDepth = 4

func (d *document) findBannersWithin(n *html.Node, inContent bool, depth int) {
	for child := range n.ChildNodes() {
		if child.Type != html.ElementNode || d.isUnreachable(child) {
			continue
		}
		switch {
		case !d.looksLikeBanner(child, inContent):
			d.findBannersWithin(child, inContent || isMain(child) || child.DataAtom == atom.Article, depth)
		case asksForConsent(child):
			d.banners[child] = true
		case depth > 1:
			d.findBannersWithin(child, inContent, depth-1)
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
	if declares(attribute(n, "style"), "position:fixed") || isCalled(n, "fixed") {
		return true
	}
	if !isNamedForConsent(n) {
		return false
	}
	return isNamed(n, "banner", "bar", "popup", "modal", "dialog", "overlay", "toast") ||
		!inContent && !isNamed(n, "policy", "statement", "declaration", "table", "list", "page", "article") && (d.hasMain || len(plainText(n)) < maxBannerText)
}

// maxBannerText is the longest that a banner can be if only its name sets it apart from the content.
const maxBannerText = 1000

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
	if isNamedForConsent(n) && (isDialog(n) || isNamed(n, "banner", "bar", "popup")) && speaksOfCookies(text) {
		return true
	}
	return speaksOfCookies(text) && findFunc(n, isAnswer) != nil
}

// speaksOfCookies tells a site's cookies from a baker's. The text is in lower case.
func speaksOfCookies(text string) bool {
	return mentions(text, "cookie", "クッキー", "쿠키", "tracking technolog", "traceurs") &&
		mentions(text, "use cookie", "uses cookie", "using cookie", "use of cookie", "consent", "privacy", "accept", "experience", "essential", "necessary", "analytics", "preferences",
			"使用", "同意", "接受", "隱私", "隐私", "사용", "verwend", "nutz", "utili", "usamos", "gebruik")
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
