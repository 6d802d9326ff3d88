package readable

import (
	"errors"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The parser, readability and the converter each do work that grows faster than
// their input. These limits keep it in step.
const (
	maxDepth     = 64        // deeper elements are reduced to their text
	maxWeight    = 400_000   // see isLarge
	maxReopened  = 1_000_000 // see isTangled
	maxStrayEnds = 2_000
)

var errTangled = errors.New("the page's tags are too deeply nested or too unbalanced")

func parse(source string) (*html.Node, error) {
	if isTangled(source) {
		return nil, errTangled
	}
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return nil, errTangled
	}
	flatten(doc, maxDepth)
	return doc, nil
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

func flatten(n *html.Node, depth int) {
	if depth > 0 {
		for child := range n.ChildNodes() {
			flatten(child, depth-1)
		}
	} else if n.FirstChild != nil {
		removeAll(n, isHiddenNode)
		text := plainText(n)
		n.FirstChild, n.LastChild = nil, nil
		n.AppendChild(textNode(text))
	}
}

// isLarge weighs each node by its depth, since every ancestor goes over it again.
func isLarge(root *html.Node) bool { return weight(root, 1) > maxWeight }

func weight(n *html.Node, depth int) int {
	sum := (depth + 10) * (1 + len(n.Data)/64)
	for child := range n.ChildNodes() {
		sum += weight(child, depth+1)
	}
	return sum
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
	for n := range root.Descendants() {
		if n.DataAtom == tag && n.Namespace == "" {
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

func element(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }
