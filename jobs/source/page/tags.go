package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// isNeverShown reports whether an element's text is not for a reader, whatever the reader does.
func isNeverShown(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Noscript, atom.Noembed, atom.Noframes, atom.Iframe, atom.Svg, atom.Datalist:
		return true
	}
	return false
}

// isHiddenInFragment is the rule for mail and feeds, where no script or control can bring anything into view.
func isHiddenInFragment(tag atom.Atom, attributes []html.Attribute) bool {
	return isNeverShown(tag) || isHidden(tag, attributes) || tag != atom.Html && tag != atom.Body && slices.ContainsFunc(attributes, func(a html.Attribute) bool {
		return a.Key == "aria-hidden" && a.Val == "true" || a.Key == "style" && declares(a.Val, "opacity:0")
	})
}

// isHidden reports whether an element is marked as out of view for now.
func isHidden(tag atom.Atom, attributes []html.Attribute) bool {
	if tag == atom.Html || tag == atom.Body {
		return false // Pages hide these only until their scripts have run.
	}
	return slices.ContainsFunc(attributes, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" || a.Key == "style" && declares(a.Val, "display:none", "visibility:hidden")
	})
}

// declares reports whether an inline style has one of the declarations, which are written without spaces.
func declares(style string, declarations ...string) bool {
	for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
		if slices.Contains(declarations, strings.TrimSuffix(strings.Join(strings.Fields(declaration), ""), "!important")) {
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

// isFormatting lists the elements that the parser opens again in each block, until they are closed.
func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.A, atom.Nobr, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike,
		atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}
