package page

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
)

const (
	// maxIndent is the deepest list that is indented further than its parent.
	maxIndent = 8
	// disabledMark follows the words of a control that cannot be used.
	disabledMark = " (disabled)"
)

// renderer writes elements for a model or a condition to read, in one pass. Headings,
// lists, links and struck text are marked as in Markdown. Emphasis is not, so that
// it splits no phrase. An image is its description, and a table's row is one line.
type renderer struct {
	ctx  context.Context
	out  textWriter
	base link.Base
	// lists holds, for each open list, the number of its next item, or 0 if it has bullets.
	lists []int
	inPre bool
}

func render(ctx context.Context, roots []*html.Node, base link.Base) (string, error) {
	r := renderer{ctx: ctx, base: base}
	for _, root := range roots {
		r.block(root, blankLine)
	}
	if r.out.text.Len() > maxText {
		return "", fault.New(message.New("webPage.tooMuchText", "max", maxText>>20), message.New("webPage.tooLargeHint"))
	}
	return r.out.text.String(), ctx.Err()
}

func (r *renderer) node(n *html.Node) {
	if n.Type == html.TextNode {
		r.text(n.Data)
		return
	}
	if r.out.text.Len() > maxText || r.ctx.Err() != nil {
		return
	}
	if address, ok := unscramble(attribute(n, "data-cfemail")); ok {
		r.out.write(address)
		return
	}
	r.out.write(r.raisedMark(n))
	start := r.out.text.Len()
	r.element(n)
	if r.out.text.Len() > start && isDisabled(n) {
		r.out.text.WriteString(disabledMark)
	}
}

func (r *renderer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.marked(n, blankLine, strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case atom.Ul, atom.Ol:
		r.list(n)
	case atom.Li:
		r.marked(n, newline, r.bullet())
	case atom.Tr:
		r.row(n)
	case atom.A:
		r.link(n)
	case atom.Del, atom.S, atom.Strike:
		r.enclosed(n, "~~", "~~")
	case atom.Img:
		r.out.write(attribute(n, "alt"))
	case atom.Input:
		r.out.write(inputWords(n))
	case atom.Button, atom.Label, atom.Select, atom.Textarea:
		r.block(n, space)
	case atom.Br, atom.Option:
		r.block(n, newline)
	case atom.Pre:
		outer := r.inPre
		r.inPre = true
		r.block(n, blankLine)
		r.inPre = outer
	default:
		if gapAround(n.DataAtom) == newline {
			r.block(n, blankLine)
		} else {
			r.block(n, noGap)
		}
	}
}

func (r *renderer) text(text string) {
	if r.inPre {
		r.out.writeExactly(text)
		return
	}
	r.out.write(text)
}

func (r *renderer) block(n *html.Node, around gap) {
	r.out.separate(around)
	for child := range n.ChildNodes() {
		r.node(child)
	}
	r.out.separate(around)
}

// marked writes a block whose first word has a mark before it. Blocks inside it are no further apart than it is from its neighbours.
func (r *renderer) marked(n *html.Node, around gap, mark string) {
	r.out.separate(around)
	restore := r.out.narrow(around)
	r.out.opened(mark, func() { r.block(n, noGap) })
	restore()
	r.out.separate(around)
}

// enclosed writes an element between two marks, unless it has no text.
func (r *renderer) enclosed(n *html.Node, before, after string) {
	if r.out.opened(before, func() { r.block(n, noGap) }) {
		r.out.text.WriteString(after)
	}
}

func (r *renderer) list(n *html.Node) {
	first := 0
	if n.DataAtom == atom.Ol {
		start, _ := strconv.Atoi(attribute(n, "start"))
		first = max(start, 1)
	}
	r.lists = append(r.lists, first)
	r.block(n, blankLine)
	r.lists = r.lists[:len(r.lists)-1]
}

func (r *renderer) bullet() string {
	innermost := len(r.lists) - 1
	indent := strings.Repeat("  ", min(max(innermost, 0), maxIndent))
	if innermost < 0 || r.lists[innermost] == 0 {
		return indent + "- "
	}
	r.lists[innermost]++
	return indent + strconv.Itoa(r.lists[innermost]-1) + ". "
}

// row writes cells side by side. A row that holds a table or a list lays out a page, so its blocks keep their lines.
func (r *renderer) row(n *html.Node) {
	r.out.separate(newline)
	within := space
	if findFunc(n, func(inner *html.Node) bool { return inner.DataAtom == atom.Table || inner.DataAtom == atom.Li }) != nil {
		within = newline
	}
	restore := r.out.narrow(within)
	for cell := range n.ChildNodes() {
		if cell.Type != html.ElementNode {
			continue
		}
		r.block(cell, space)
		if nextElement(cell) != nil {
			r.out.write("|")
		}
	}
	restore()
	r.out.separate(newline)
}

func (r *renderer) link(n *html.Node) {
	href := unscrambleLink(attribute(n, "href"))
	if !r.base.LeadsAway(href) {
		r.block(n, noGap)
		return
	}
	around := noGap
	if findFunc(n, func(inner *html.Node) bool { return inner.DataAtom != atom.Br && gapAround(inner.DataAtom) == newline }) != nil {
		around = newline
	}
	r.out.separate(around)
	restore := r.out.narrow(newline)
	if !r.out.opened("[", func() { r.block(n, noGap) }) {
		r.out.write("[" + cmp.Or(attribute(n, "aria-label"), attribute(n, "title")))
	}
	r.out.text.WriteString("](" + strings.Join(strings.Fields(link.Clean(r.base.Resolve(href))), "%20") + ")")
	restore()
	r.out.separate(around)
}

// inputWords returns the words on a button or in a field, or the state of a checkbox.
func inputWords(n *html.Node) string {
	words := attribute(n, "value")
	switch strings.ToLower(attribute(n, "type")) {
	case "hidden", "password":
		return ""
	case "radio":
		if !isDisabled(n) {
			return ""
		}
		words = "( )" // It carries the mark that a size or a seat cannot be had.
	case "image":
		words = attribute(n, "alt")
	case "checkbox":
		words = "[ ]"
		if hasAttribute(n, "checked") {
			words = "[x]"
		}
	}
	return " " + words + " "
}

func isDisabled(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Button, atom.Input, atom.Select, atom.Option, atom.Textarea, atom.Fieldset, atom.A:
		if hasAttribute(n, "disabled") || slices.Contains(strings.Fields(attribute(n, "class")), "disabled") {
			return true
		}
	}
	return attribute(n, "aria-disabled") == "true"
}

// raisedMark returns what keeps an element's digits from running into the number before
// them: a decimal point before the cents of a price, and a caret before a power or a footnote.
func (r *renderer) raisedMark(n *html.Node) string {
	written := r.out.text.String()
	if r.out.pending != noGap || written == "" || !isDigit(rune(written[len(written)-1])) {
		return ""
	}
	namedCents := isNamed(n, "cent", "cents", "fraction", "decimal", "decimals", "sup")
	if n.DataAtom != atom.Sup && !namedCents {
		return ""
	}
	digits := plainText(n)
	if digits == "" || !isDigit(rune(digits[0])) {
		return ""
	}
	const reach = 16
	around := written[max(len(written)-reach, 0):] + digits
	if next := n.NextSibling; next != nil && next.Type == html.TextNode {
		around += next.Data[:min(len(next.Data), reach)]
	}
	isPrice := namedCents || strings.ContainsFunc(around, func(c rune) bool { return unicode.Is(unicode.Sc, c) || c == '元' })
	if isPrice && len(digits)-len(strings.TrimLeftFunc(digits, isDigit)) == 2 {
		return "."
	}
	return "^"
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
