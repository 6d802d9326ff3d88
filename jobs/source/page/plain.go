package page

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/net/html"
)

// Fragment returns the plain text of some HTML, a line for each block. It makes
// one pass and builds no tree, so it takes any nesting, and HTML that was cut short.
func Fragment(source string) string { return fragment(strings.NewReader(source)) }

func fragment(source io.Reader) string {
	var out textWriter
	open := openElements{count: map[string]int{}}
	for z := html.NewTokenizer(source); z.Next() != html.ErrorToken; {
		token := z.Token()
		if len(token.Attr) > maxAttributes {
			// The tokenizer would clear a table of that size at every later tag.
			source = io.MultiReader(bytes.NewReader(z.Buffered()), source)
			z = html.NewTokenizer(source)
		}
		switch token.Type {
		case html.StartTagToken:
			open.push(token)
		case html.EndTagToken:
			open.popThrough(token.Data)
		case html.SelfClosingTagToken:
			z.NextIsNotRawText()
		case html.TextToken:
			if open.visible() {
				out.write(token.Data)
			}
		}
		if open.visible() {
			out.separate(gapAround(token.DataAtom))
		}
	}
	return out.text.String()
}

// openElements follows just enough nesting to tell where a hidden element ends.
type openElements struct {
	names    []string
	count    map[string]int
	hiddenAt int // the depth of the outermost hidden element, or 0
}

func (o *openElements) visible() bool { return o.hiddenAt == 0 }

func (o *openElements) push(tag html.Token) {
	if isVoid(tag.DataAtom) {
		return
	}
	if endsAtSibling(tag.DataAtom) && len(o.names) > 0 && o.names[len(o.names)-1] == tag.Data {
		o.popThrough(tag.Data)
	}
	o.names = append(o.names, tag.Data)
	o.count[tag.Data]++
	if o.visible() && isHiddenInFragment(tag.DataAtom, tag.Attr) {
		o.hiddenAt = len(o.names)
	}
}

func (o *openElements) popThrough(name string) {
	for before := o.count[name]; before > 0 && o.count[name] == before; {
		o.count[o.names[len(o.names)-1]]--
		o.names = o.names[:len(o.names)-1]
	}
	if o.hiddenAt > len(o.names) {
		o.hiddenAt = 0
	}
}

// plainText returns all the text under n, which may be nil.
func plainText(n *html.Node) string {
	var out textWriter
	if n != nil {
		out.writeNode(n)
	}
	return out.text.String()
}

func (w *textWriter) writeNode(n *html.Node) {
	if n.Type == html.TextNode {
		w.write(n.Data)
		return
	}
	w.separate(gapAround(n.DataAtom))
	for child := range n.ChildNodes() {
		w.writeNode(child)
	}
	w.separate(gapAround(n.DataAtom))
}
