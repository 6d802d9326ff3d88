package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func isHiddenNode(n *html.Node) bool {
	return n.Type == html.CommentNode || n.Type == html.ElementNode && isHidden(n.DataAtom, n.Attr)
}

func isHidden(tag atom.Atom, attributes []html.Attribute) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Noscript, atom.Noembed, atom.Noframes, atom.Iframe, atom.Svg, atom.Datalist:
		return true
	case atom.Html, atom.Body:
		return false // Pages hide these only until their scripts have run.
	}
	for _, a := range attributes {
		if a.Key == "hidden" && a.Val != "until-found" || a.Key == "aria-hidden" && a.Val == "true" || a.Key == "style" && hides(a.Val) {
			return true
		}
	}
	return false
}

func hides(style string) bool {
	for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
		switch strings.TrimSuffix(strings.Join(strings.Fields(declaration), ""), "!important") {
		case "display:none", "visibility:hidden", "opacity:0":
			return true
		}
	}
	return false
}

// gapAround returns what separates an element's text from its neighbours'.
func gapAround(tag atom.Atom) gap {
	switch tag {
	case atom.Td, atom.Th:
		return space
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.H1, atom.H2,
		atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Li, atom.Main, atom.Nav, atom.Ol,
		atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul:
		return newline
	}
	return noGap
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link,
		atom.Meta, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

// endsAtSibling reports whether the next tag of the same name closes an element.
func endsAtSibling(tag atom.Atom) bool {
	switch tag {
	case atom.P, atom.Li, atom.Dd, atom.Dt, atom.Td, atom.Th, atom.Tr, atom.Option:
		return true
	}
	return false
}

// isFormatting lists the HTML standard's formatting elements, less <a> and
// <nobr>, which close their own kind.
func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike,
		atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}
