package readable

import (
	"fmt"
	"net/url"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// CheckSelector reports whether Select would accept a CSS selector.
func CheckSelector(selector string) error {
	_, err := compile(selector)
	return err
}

// Select returns, as Markdown, the visible parts of a page that match a CSS
// selector. No match is an error, so that a redesigned page is not taken for a
// quiet one.
func Select(source, selector string, base *url.URL) (string, error) {
	matcher, err := compile(selector)
	if err != nil {
		return "", err
	}
	doc, err := parse(source)
	if err != nil {
		return "", fmt.Errorf("cannot apply the selector %q: %w: read the page without one", selector, err)
	}
	matches := outermost(doc, matcher)
	if len(matches) == 0 {
		return "", fmt.Errorf("the selector %q matches nothing visible: check it against the page's HTML, as served before scripts run", selector)
	}
	base = linkBase(doc, base)
	root := element(atom.Div)
	for _, match := range matches {
		root.AppendChild(paragraphOf(match))
	}
	removeAll(root, isHiddenNode)
	if isLarge(root) {
		return plainText(root), nil
	}
	return markdown(root, base)
}

func compile(selector string) (cascadia.Matcher, error) {
	group, err := cascadia.ParseGroup(selector)
	if err != nil {
		return nil, fmt.Errorf("%q is not a CSS selector: %w", selector, err)
	}
	return group, nil
}

// outermost returns the visible matches under n that are inside no other match.
func outermost(n *html.Node, matcher cascadia.Matcher) []*html.Node {
	var matches []*html.Node
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode, isHiddenNode(child) && child.DataAtom != atom.Title:
		case matcher.Match(child):
			matches = append(matches, child)
		default:
			matches = append(matches, outermost(child, matcher)...)
		}
	}
	return matches
}

// paragraphOf moves a match into a block of its own. Its tag is dropped unless
// it carries meaning, so that a selected heading or price is a bare value.
func paragraphOf(match *html.Node) *html.Node {
	match.Parent.RemoveChild(match)
	block := element(atom.Div)
	block.AppendChild(match)
	switch match.DataAtom {
	case atom.A, atom.Ol, atom.Ul, atom.Pre, atom.Img:
	default:
		match.DataAtom, match.Data = atom.Div, "div"
	}
	return block
}
