// Package page turns HTML into the text that a reader would see. Scripts,
// styles and elements that are marked hidden are left out; style sheets are not
// evaluated.
package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/source/link"
)

// menuName matches a class or an id that sites give to their menus.
var menuName = regexp.MustCompile(`(?i)(?:^|[\s_-])(?:nav|navbar|navigation|menu|menubar|breadcrumbs?)(?:$|[\s_-])`)

// Page returns all that a reader sees of a page but its menus, with the main
// content first. A page too tangled to parse quickly comes out as plain text.
func Page(source string, base link.Base) Content {
	doc, ok := parse(source)
	if !ok {
		text := Fragment(source)
		return Content{Text: text, Blank: text == ""}
	}
	title := plainText(find(doc, atom.Title))
	base = declaredBase(doc, base)
	removeAll(doc, isHiddenNode)

	var parts arrangement
	parts.hasMain = findFunc(doc, isMain) != nil
	parts.sort(doc, false)
	content := render(slices.Concat(parts.first, []*html.Node{doc}, parts.last), base)
	if content.Text == "" {
		content = render(parts.menus, base)
	}
	if content.Text == "" {
		return Content{Text: title, Blank: true}
	}
	content.Verbatim = content.Verbatim && len(parts.last)+len(parts.menus) == 0 && (len(parts.first) == 0 || plainText(doc) == "")
	return content
}

// arrangement holds the parts of a page that are taken out of their place.
type arrangement struct {
	hasMain            bool
	first, last, menus []*html.Node
}

// sort moves the parts under n into the arrangement. Within the content, only what is marked as navigation moves.
func (a *arrangement) sort(n *html.Node, inContent bool) {
	for _, child := range slices.Collect(n.ChildNodes()) {
		if child.Type != html.ElementNode {
			continue
		}
		var part *[]*html.Node
		switch {
		case isNavigation(child) && findFunc(child, isContent) == nil: // An unclosed <nav> holds the whole page.
			part = &a.menus
		case inContent:
		case isMain(child):
			part = &a.first
		case isLinkMenu(child) && a.hasMain:
			part = &a.menus
		case isLinkMenu(child), isMargin(child) && findFunc(child, isContent) == nil:
			// With no <main> to go by, a "menu" may be a restaurant's, so it is kept.
			part = &a.last
		}
		if part != nil {
			n.RemoveChild(child)
			*part = append(*part, child)
		}
		if part != &a.menus {
			a.sort(child, inContent || part != nil || child.DataAtom == atom.Article)
		}
	}
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attribute(n, "role") == "main" }

func isContent(n *html.Node) bool {
	return isMain(n) || n.DataAtom == atom.Article || n.DataAtom == atom.H1
}

// isNavigation reports whether an element says that it is a menu, or the site's own footer.
func isNavigation(n *html.Node) bool {
	if n.DataAtom == atom.Footer && n.Parent.DataAtom == atom.Body {
		return true
	}
	return n.DataAtom == atom.Nav || slices.Contains([]string{"navigation", "menubar", "contentinfo"}, attribute(n, "role"))
}

// isMargin reports whether an element stands beside the content.
func isMargin(n *html.Node) bool {
	return n.DataAtom == atom.Aside || n.DataAtom == atom.Header && n.Parent.DataAtom == atom.Body ||
		slices.Contains([]string{"banner", "complementary"}, attribute(n, "role")) ||
		slices.Contains(strings.Fields(attribute(n, "class")+" "+attribute(n, "id")), "sidebar")
}

// isLinkMenu reports whether an element is named as a menu, and has no word outside its links.
func isLinkMenu(n *html.Node) bool {
	return gapAround(n.DataAtom) != noGap && menuName.MatchString(attribute(n, "class")+" "+attribute(n, "id")) &&
		!hasUnlinkedWord(n) && findFunc(n, isContent) == nil
}

func hasUnlinkedWord(n *html.Node) bool {
	if n.Type == html.TextNode {
		return strings.ContainsFunc(n.Data, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	}
	for child := range n.ChildNodes() {
		if child.DataAtom != atom.A && hasUnlinkedWord(child) {
			return true
		}
	}
	return false
}

// declaredBase applies a page's <base>.
func declaredBase(doc *html.Node, base link.Base) link.Base {
	if tag := find(doc, atom.Base); tag != nil {
		return base.Rebase(attribute(tag, "href"))
	}
	return base
}
