package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The parser's repairs take time that grows faster than its input. These limits keep it in step; see isTangled.
const (
	maxReopened  = 1_000_000
	maxStrayEnds = 2_000
)

// parse reports false if the page's tags are too deeply nested or too unbalanced.
func parse(source string) (*html.Node, bool) {
	if isTangled(source) {
		return nil, false
	}
	doc, err := html.Parse(strings.NewReader(source))
	return doc, err == nil
}

// isTangled spots what the parser is slow to repair: it copies every unclosed
// formatting element into each later block, and copies the text so far at each
// end tag that closes nothing.
func isTangled(source string) bool {
	var formatting, reopened, strayEnds int
	open := map[atom.Atom]int{}
	for z := html.NewTokenizer(strings.NewReader(source)); reopened <= maxReopened && strayEnds <= maxStrayEnds; {
		kind := z.Next()
		name, _ := z.TagName()
		tag, step := atom.Lookup(name), 0
		switch {
		case kind == html.ErrorToken:
			return false
		case kind == html.StartTagToken, kind == html.SelfClosingTagToken:
			step = 1
			reopened += formatting
		case kind == html.EndTagToken && open[tag] > 0:
			step = -1
		case kind == html.EndTagToken:
			strayEnds++
		}
		open[tag] += step
		if isFormatting(tag) {
			formatting += step
		}
	}
	return true
}

func removeAll(n *html.Node, unwanted func(*html.Node) bool) {
	for child := n.FirstChild; child != nil; {
		next := child.NextSibling
		if unwanted(child) {
			n.RemoveChild(child)
		} else {
			removeAll(child, unwanted)
		}
		child = next
	}
}

func find(root *html.Node, tag atom.Atom) *html.Node {
	return findFunc(root, func(n *html.Node) bool { return n.DataAtom == tag && n.Namespace == "" })
}

// findFunc returns the first node under root that matches, or nil.
func findFunc(root *html.Node, matches func(*html.Node) bool) *html.Node {
	for n := range root.Descendants() {
		if matches(n) {
			return n
		}
	}
	return nil
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
