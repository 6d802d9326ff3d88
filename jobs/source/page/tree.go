package page

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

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

// detach takes n out of its tree, if it is in one.
func detach(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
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
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val
		}
	}
	return ""
}

func hasAttribute(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// isNamed reports whether an element's id or class has one of the words, as "topNav" and "top-nav" have "nav".
func isNamed(n *html.Node, words ...string) bool {
	for _, a := range n.Attr {
		if (a.Key == "id" || a.Key == "class") && hasWord(a.Val, words) {
			return true
		}
	}
	return false
}

// hasWord reports whether a name in the style of a program has one of the words, which are in lower case.
func hasWord(name string, words []string) bool {
	const maxLength = 1000 // An element may be asked about once for each of its children.
	name = name[:min(len(name), maxLength)]
	isLower := func(i int) bool { return i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	isUpper := func(i int) bool { return i < len(name) && 'A' <= name[i] && name[i] <= 'Z' }
	for end := 0; end < len(name); {
		start := end
		for isUpper(end) {
			end++
		}
		for isLower(end) {
			end++
		}
		if end == start {
			end++
			continue
		}
		for _, word := range words {
			if len(word) == end-start && strings.EqualFold(word, name[start:end]) {
				return true
			}
		}
	}
	return false
}

// mentions reports whether a text holds one of the parts.
func mentions(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func previousElement(n *html.Node) *html.Node {
	for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
		n = n.PrevSibling
	}
	return n
}

func nextElement(n *html.Node) *html.Node {
	for n = n.NextSibling; n != nil && n.Type != html.ElementNode; {
		n = n.NextSibling
	}
	return n
}

// encloses reports whether n is outer, or lies under it.
func encloses(outer, n *html.Node) bool {
	for n != nil && n != outer {
		n = n.Parent
	}
	return n != nil
}
