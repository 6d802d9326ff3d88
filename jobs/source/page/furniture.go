package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// arrangement holds the parts of a page that are taken out of their place.
type arrangement struct {
	*document
	first, last, menus []*html.Node
}

// arrange takes the tree apart: into its content, with the main part first and the margins last, and its menus.
func (d *document) arrange() (content, menus []*html.Node) {
	a := arrangement{document: d}
	removeAll(d.root, func(n *html.Node) bool { return d.banners[n] })
	a.sort(d.root, inPage)
	return slices.Concat(a.first, []*html.Node{d.root}, a.last), a.menus
}

// region is the kind of place that an element stands in.
type region int

const (
	inPage region = iota
	inHeader
	inMargin
	inContent
)

// sort moves the parts under n into the arrangement. Within the content, only what is marked as navigation moves.
func (a *arrangement) sort(n *html.Node, in region) {
	var next *html.Node
	for child := n.FirstChild; child != nil; child = next {
		next = child.NextSibling
		if child.Type != html.ElementNode || a.ctx.Err() != nil {
			continue
		}
		var part *[]*html.Node
		inner := in
		switch {
		case a.isMenu(child, in):
			part = &a.menus
		case in != inPage:
		case isMain(child):
			part, inner = &a.first, inContent
		case child.DataAtom == atom.Article:
			inner = inContent
		case a.landmarks[child]:
		case a.isSiteHeader(child):
			part, inner = &a.last, inHeader
		case isMargin(child), isLinkMenu(child):
			// With no <main> to go by, a "menu" may be a restaurant's, so it is kept.
			part, inner = &a.last, inMargin
		}
		if part != nil {
			n.RemoveChild(child)
			*part = append(*part, child)
		}
		if part != &a.menus {
			a.sort(child, inner)
		}
	}
}

// isMenu reports whether an element is one of the site's menus, or its footer.
func (d *document) isMenu(n *html.Node, in region) bool {
	switch {
	case d.landmarks[n]: // An unclosed <nav> holds the whole page.
		return false
	case isNavigation(n), d.isSiteFooter(n, in):
		return true
	case in == inContent:
		return false
	case d.isSiteSearch(n), in == inHeader && isHeaderMenu(n):
		return true
	}
	return d.hasMain && isLinkMenu(n)
}

// isSiteHeader reports whether an element outside the content heads the whole site, and not a section or a card.
func (d *document) isSiteHeader(n *html.Node) bool {
	return attribute(n, "role") == "banner" || n.DataAtom == atom.Header && (n.Parent.DataAtom == atom.Body || d.hasMain && d.landmarks[n.Parent])
}

// isHeaderMenu reports whether a part of the site's header is a list of short links. A notice there, even one that is a link, is not.
func isHeaderMenu(n *html.Node) bool {
	const minLinks, maxLabel = 3, 40
	if gapAround(n.DataAtom) == noGap {
		return false
	}
	return countLinks(n) >= minLinks && (n.DataAtom == atom.Ul || !hasUnlinkedWord(n) && findFunc(n, func(inner *html.Node) bool {
		return inner.Type == html.TextNode && len(strings.TrimSpace(inner.Data)) > maxLabel
	}) == nil)
}

// isSiteSearch reports whether an element is a box to search with, and too short to hold what was found.
func (d *document) isSiteSearch(n *html.Node) bool {
	const maxBytes = 100
	if n.DataAtom != atom.Form {
		return false
	}
	isSearch := attribute(n, "role") == "search" || findFunc(n, func(inner *html.Node) bool { return attribute(inner, "type") == "search" }) != nil
	return isSearch && len(d.opening(n, nil)) <= maxBytes
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attribute(n, "role") == "main" }

// isNavigation reports whether an element says that it is a menu, or the site's own footer.
func isNavigation(n *html.Node) bool {
	role := attribute(n, "role")
	return n.DataAtom == atom.Nav || role == "navigation" || role == "menubar" || role == "contentinfo"
}

// isSiteFooter reports whether an element is the foot of the whole site, and not that of a section, a card or a quotation.
func (d *document) isSiteFooter(n *html.Node, in region) bool {
	const minLinks = 5
	switch {
	case n.DataAtom == atom.Footer && n.Parent.DataAtom == atom.Body:
		return true
	case n.DataAtom != atom.Footer && (gapAround(n.DataAtom) != newline || !isNamed(n, "footer")):
		return false
	}
	// A wrapper of the whole page may be named for having a footer. What stands beside the content cannot be one.
	besideContent := in != inContent && d.landmarks[n.Parent]
	saysSo := n.DataAtom == atom.Footer || isCalled(n, "footer", "site-footer", "page-footer", "global-footer")
	switch {
	case besideContent && d.hasMain:
		return saysSo || countLinks(n) >= minLinks || claimsCopyright(n)
	case !saysSo:
		return false
	}
	if in == inContent {
		return claimsCopyright(n) && countLinks(n) >= minLinks
	}
	return claimsCopyright(n) || countLinks(n) >= minLinks
}

func claimsCopyright(n *html.Node) bool {
	return findFunc(n, func(inner *html.Node) bool {
		return inner.Type == html.TextNode && mentions(strings.ToLower(inner.Data), "©", "copyright", "rights reserved", "版權所有", "版权所有")
	}) != nil
}

// countLinks counts the links and the buttons under n.
func countLinks(n *html.Node) int {
	count := 0
	for inner := range n.Descendants() {
		if inner.DataAtom == atom.A || inner.DataAtom == atom.Button {
			count++
		}
	}
	return count
}

// isCalled reports whether one of the names is an element's id, or a whole class of it.
func isCalled(n *html.Node, names ...string) bool {
	for class := range strings.FieldsSeq(attribute(n, "class")) {
		if slices.Contains(names, class) {
			return true
		}
	}
	return slices.Contains(names, attribute(n, "id"))
}

// isMargin reports whether an element stands beside the content.
func isMargin(n *html.Node) bool {
	role := attribute(n, "role")
	return n.DataAtom == atom.Aside || n.DataAtom == atom.Header && n.Parent.DataAtom == atom.Body ||
		role == "banner" || role == "complementary" || isCalled(n, "sidebar")
}

// isLinkMenu reports whether an element is named as a menu, and has no word outside its links and buttons.
func isLinkMenu(n *html.Node) bool {
	return gapAround(n.DataAtom) != noGap && isNamed(n, "nav", "navbar", "navigation", "menu", "menubar", "breadcrumb", "breadcrumbs") && !hasUnlinkedWord(n)
}

func hasUnlinkedWord(n *html.Node) bool {
	if n.Type == html.TextNode {
		return strings.ContainsFunc(n.Data, isWordRune)
	}
	for child := range n.ChildNodes() {
		if child.DataAtom != atom.A && child.DataAtom != atom.Button && hasUnlinkedWord(child) {
			return true
		}
	}
	return false
}
