package page

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// noteControl notes the elements that n opens, if it is a tab, a link or a button that names them.
func (d *document) noteControl(n *html.Node) {
	for _, a := range n.Attr {
		switch {
		case a.Key == "aria-controls", a.Key == "popovertarget", a.Key == "data-target", a.Key == "data-tab":
			for id := range strings.FieldsSeq(a.Val) {
				d.controlled[strings.TrimPrefix(id, "#")] = true
			}
		case strings.HasPrefix(a.Val, "#") && (a.Key == "href" || strings.HasPrefix(a.Key, "data-")):
			d.controlled[a.Val[1:]] = true
		}
	}
}

func (d *document) findUnreachable(n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case child.Type != html.ElementNode, d.ctx.Err() != nil:
		case child.DataAtom == atom.Template && hasAttribute(child, "shadowrootmode"): // A browser shows it without a script.
			d.findUnreachable(child)
		case child.DataAtom == atom.Svg && !isHidden(child.DataAtom, child.Attr) && keepOnlyWords(child):
		case isNeverShown(child.DataAtom), isHidden(child.DataAtom, child.Attr) && !d.canBeOpened(child):
			d.unreachable[child] = true
		default:
			d.findUnreachable(child)
		}
	}
}

// keepOnlyWords turns a drawing into a span of the words that it shows, and reports whether it has any.
func keepOnlyWords(drawing *html.Node) bool {
	var words []string
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type != html.ElementNode, child.Data == "defs", child.Data == "symbol":
			case child.Data == "text":
				words = append(words, plainText(child))
			default:
				walk(child)
			}
		}
	}
	if walk(drawing); words == nil {
		return false
	}
	drawing.DataAtom, drawing.Data, drawing.Namespace, drawing.FirstChild, drawing.LastChild = atom.Span, "span", "", nil, nil
	drawing.AppendChild(&html.Node{Type: html.TextNode, Data: " " + strings.Join(words, " ") + " "})
	return true
}

// canBeOpened reports whether a hidden element is a panel that a reader can bring into view. Any other
// is a state that the page is not in, such as "Sold out" on what is in stock, and to read it would mislead.
func (d *document) canBeOpened(n *html.Node) bool {
	id := attribute(n, "id")
	switch {
	case id != "" && d.controlled[id], attribute(n, "role") == "tabpanel", attribute(n, "role") == "region", isMain(n):
		return true
	case isDialog(n):
		return false
	case d.landmarks[n], n.DataAtom == atom.Dd, attribute(n, "data-state") == "closed", isNamedPanel(n):
		return true
	}
	if before := previousElement(n); before != nil && unfoldsNext(before) {
		return true
	}
	return gapAround(n.DataAtom) != noGap && isNamed(n.Parent, "accordion", "faq", "faqs", "tabs", "collapsible")
}

func isNamedPanel(n *html.Node) bool {
	return isNamed(n, "tab", "tabs", "tabcontent", "tabpanel", "pane", "panel", "accordion", "collapse", "collapsed", "collapsible",
		"answer", "faq", "expandable", "spoiler", "more", "slide") && !isNamed(n, "error", "success", "alert", "warning", "danger")
}

// unfoldsNext reports whether an element is a question, or says that it unfolds something, as may the first element in it.
func unfoldsNext(n *html.Node) bool {
	if isToggle(n) {
		return true
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			if isToggle(child) {
				return true
			}
			break
		}
	}
	text := plainText(n)
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
}

func isToggle(n *html.Node) bool {
	return hasAttribute(n, "aria-expanded") && !hasAttribute(n, "aria-controls") || isNamed(n, "toggle", "accordion", "question", "collapsible")
}

func isDialog(n *html.Node) bool {
	role := attribute(n, "role")
	return n.DataAtom == atom.Dialog || role == "dialog" || role == "alertdialog" || attribute(n, "aria-modal") == "true"
}

func (d *document) dropUnreachable(n *html.Node) {
	removeAll(n, func(inner *html.Node) bool { return inner.Type == html.CommentNode || d.unreachable[inner] })
}
