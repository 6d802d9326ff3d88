package page

import (
	"fmt"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
)

// CheckSelector reports whether Select would accept a CSS selector.
func CheckSelector(selector string) error {
	_, err := compile(selector)
	return err
}

// Select returns the visible parts of a page that match a CSS selector. No match
// is an error, so that a redesigned page is not taken for a quiet one.
func Select(source, selector string, base link.Base) (Content, error) {
	matcher, err := compile(selector)
	if err != nil {
		return Content{}, err
	}
	doc, ok := parse(source)
	if !ok {
		return Content{}, fault.New(message.New("webPage.tangled", "selector", selector), message.New("webPage.tangledCure"))
	}
	matches := outermost(doc, matcher)
	if len(matches) == 0 {
		return Content{}, fault.New(message.New("webPage.noMatch", "selector", selector), message.New("webPage.noMatchCure"))
	}
	base = declaredBase(doc, base)
	for i, match := range matches {
		removeAll(match, isHiddenNode)
		matches[i] = paragraphOf(match)
	}
	content := render(matches, base)
	// A part that is empty, such as a list of alerts, is not a blank page.
	content.Blank = content.Text == "" && Fragment(source) == ""
	return content, nil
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
	block := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	block.AppendChild(match)
	switch match.DataAtom {
	case atom.A, atom.Ol, atom.Ul, atom.Pre, atom.Img, atom.Input, atom.Tr:
	default:
		match.DataAtom, match.Data = atom.Div, "div"
	}
	return block
}
