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
	inMargin
	inContent
)

// sort moves the parts under n into the arrangement. Within the content, only what is marked as navigation moves.
func (a *arrangement) sort(n *html.Node, in region) {
	for child, next := n.FirstChild, n.FirstChild; child != nil; child = next {
		next = child.NextSibling
		if child.Type != html.ElementNode {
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
	case isNavigation(n):
		return true
	case in == inContent:
		return false
	}
	return isSiteFooter(n) || d.hasMain && isLinkMenu(n)
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attribute(n, "role") == "main" }

// isNavigation reports whether an element says that it is a menu, or the site's own footer.
func isNavigation(n *html.Node) bool {
	role := attribute(n, "role")
	return n.DataAtom == atom.Nav || role == "navigation" || role == "menubar" || role == "contentinfo"
}

// isSiteFooter reports whether an element outside the content is a footer, and not that of a section, a card or a quotation.
func isSiteFooter(n *html.Node) bool {
	if n.DataAtom != atom.Footer && (n.DataAtom != atom.Div || !isCalled(n, "footer", "site-footer", "page-footer", "global-footer")) {
		return false
	}
	for outer := range n.Ancestors() {
		switch outer.DataAtom {
		case atom.Section, atom.Aside, atom.Blockquote, atom.Figure, atom.Li, atom.Td, atom.Form, atom.Details:
			return false
		}
		if isDialog(outer) || outer.DataAtom != atom.Body && isNamed(outer, "card", "item", "product", "post", "plan") {
			return false
		}
	}
	return true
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
