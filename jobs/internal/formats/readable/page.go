// Package readable turns HTML into the text that a reader would see. Scripts,
// styles and elements that are marked hidden are left out; style sheets are not
// evaluated.
package readable

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Page returns a page's content as Markdown, with links resolved against base,
// which may be nil. An article loses what surrounds it; any other page, such as
// a list or a status board, loses only its navigation. A page too large or too
// tangled to convert quickly comes out as plain text.
func Page(source string, base *url.URL) (string, error) {
	doc, err := parse(source)
	if err != nil {
		return Fragment(source), nil //nolint:nilerr // Fragment needs no tree.
	}
	title := plainText(find(doc, atom.Title))
	base = linkBase(doc, base)
	removeAll(doc, isHiddenNode)
	if isLarge(doc) {
		return plainText(doc), nil
	}

	whole := plainText(doc)
	removeAll(doc, isNavigation)
	if article, ok := extractArticle(doc, title); ok {
		return markdown(article, base)
	}
	text, err := markdown(doc, base)
	return cmp.Or(text, whole, title), err
}

// extractArticle reports false unless the article is the bulk of the page. Given
// a list of releases or incidents, readability would pick one and drop the rest.
func extractArticle(doc *html.Node, title string) (*html.Node, bool) {
	parser := readability.NewParser()
	if !parser.CheckDocument(doc) {
		return nil, false
	}
	article, err := parser.ParseDocument(doc, nil)
	if err != nil || article.Node == nil {
		return nil, false
	}
	text := plainText(article.Node)
	if 3*len(text) < 2*len(plainText(doc)) {
		return nil, false
	}
	if title = cmp.Or(plainText(find(doc, atom.H1)), title); !strings.HasPrefix(text, title) {
		heading := element(atom.H1)
		heading.AppendChild(textNode(title))
		article.Node.InsertBefore(heading, article.Node.FirstChild)
	}
	return article.Node, true
}

func isNavigation(n *html.Node) bool {
	if n.DataAtom == atom.Footer {
		return n.Parent.DataAtom == atom.Body
	}
	return n.DataAtom == atom.Nav || slices.Contains([]string{"navigation", "contentinfo"}, attribute(n, "role"))
}
