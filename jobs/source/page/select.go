package page

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// CheckSelector reports whether Options would accept a CSS selector.
func CheckSelector(selector string) error {
	_, err := compile(selector)
	return err
}

// ignore removes what matches any of the selectors.
func (d *document) ignore(selectors []string) error {
	var matches []*html.Node
	for _, selector := range selectors {
		matcher, err := compile(selector)
		if err != nil {
			return err
		}
		for n := range d.root.Descendants() {
			if n.Type == html.ElementNode && d.ctx.Err() == nil && matcher.Match(n) {
				matches = append(matches, n)
			}
		}
	}
	// They go only now, so that one selector does not move what the next one counts.
	for _, match := range matches {
		detach(match)
	}
	return d.ctx.Err()
}

// selection returns the reachable parts that match a selector. No match is an
// error, so that a redesigned page is not taken for a quiet one.
func (d *document) selection(selector string) ([]*html.Node, error) {
	matcher, err := compile(selector)
	if err != nil {
		return nil, err
	}
	matches := d.outermost(d.root, matcher)
	if len(matches) == 0 && d.ctx.Err() == nil {
		return nil, fault.New(message.New("webPage.noMatch", "selector", selector), message.New("webPage.noMatchCure"))
	}
	return matches, d.ctx.Err()
}

var quotedText = regexp.MustCompile(`"[^"]*"|'[^']*'|\([^()]*\)`)

func compile(selector string) (cascadia.Matcher, error) {
	group, err := cascadia.ParseGroup(selector)
	if strings.ContainsAny(quotedText.ReplaceAllString(selector, ""), "，＃．＞：［］　") { // CSS takes these for letters of a name.
		err = errors.New("it has full-width punctuation: type that in English")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a CSS selector: %w", selector, err)
	}
	return group, nil
}

// outermost returns the reachable matches under n that are inside no other match.
func (d *document) outermost(n *html.Node, matcher cascadia.Matcher) []*html.Node {
	var matches []*html.Node
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode, d.ctx.Err() != nil, d.unreachable[child] && child.DataAtom != atom.Title:
		case matcher.Match(child):
			matches = append(matches, child)
		default:
			matches = append(matches, d.outermost(child, matcher)...)
		}
	}
	return matches
}

// paragraphOf returns a block that holds a copy of a match, less what is left out. The copy's
// tag is dropped unless it carries meaning, so that a selected heading or price is a bare value.
func paragraphOf(match *html.Node) *html.Node {
	copied := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div", Attr: match.Attr, FirstChild: match.FirstChild, LastChild: match.LastChild}
	switch match.DataAtom {
	case atom.A, atom.Ol, atom.Ul, atom.Pre, atom.Img, atom.Input, atom.Tr, atom.Button, atom.Select, atom.Option:
		copied.DataAtom, copied.Data = match.DataAtom, match.Data
	}
	block := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	block.AppendChild(copied)
	return block
}
