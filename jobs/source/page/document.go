package page

import (
	"context"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/plain"
)

// maxTitle is the longest title, in characters.
const maxTitle = 1000

// document is a page's tree, with what one walk over it has found.
type document struct {
	// ctx is that of the one reading that the document serves. Once it is done, walks end early, and render fails.
	ctx   context.Context
	root  *html.Node
	base  link.Base
	title string

	hasMain, hasScript, hasEmptyMount bool
	// aboutCookies is nil until isAboutCookies has been asked.
	aboutCookies *bool
	// landmarks holds each <main>, <article> and <h1>, and all that encloses one.
	landmarks map[*html.Node]bool
	// late holds the elements that placeStreamed has moved.
	late map[*html.Node]bool
	// controlled holds the ids of the elements that a link or a button opens.
	controlled map[string]bool
	// unreachable and banners hold the outermost elements of their kind.
	unreachable, banners map[*html.Node]bool

	linkedData, items, passwords, refreshes, noscripts []*html.Node
}

func survey(ctx context.Context, root *html.Node, base link.Base) *document {
	d := &document{ctx: ctx, root: root, base: base, late: placeStreamed(root), landmarks: map[*html.Node]bool{}, controlled: map[string]bool{}}
	var title, declaredBase *html.Node
	for n := range root.Descendants() {
		if n.Type != html.ElementNode || n.Namespace != "" {
			continue
		}
		switch {
		case n.DataAtom == atom.Title && title == nil:
			title, d.title = n, plain.Cut(plainText(n), maxTitle)
		case n.DataAtom == atom.Base && declaredBase == nil:
			declaredBase = n
			d.base = base.Rebase(attribute(n, "href"))
		}
		d.note(n)
	}
	d.unreachable, d.banners = map[*html.Node]bool{}, map[*html.Node]bool{}
	d.findUnreachable(root)
	d.findBanners(root, false, maxBannerDepth)
	return d
}

func (d *document) note(n *html.Node) {
	switch n.DataAtom {
	case atom.Script:
		if strings.Contains(strings.ToLower(attribute(n, "type")), "ld+json") {
			d.linkedData = append(d.linkedData, n)
		} else {
			d.hasScript = true
		}
	case atom.Noscript:
		d.noscripts = append(d.noscripts, n)
	case atom.Meta:
		if isRefresh(n) {
			d.refreshes = append(d.refreshes, n)
		}
	case atom.Input:
		if strings.EqualFold(attribute(n, "type"), "password") || d.asksWhoSignsIn(n) {
			d.passwords = append(d.passwords, n)
		}
	}
	if isProductType(attribute(n, "itemtype")) {
		d.items = append(d.items, n)
	}
	d.noteControl(n)
	d.hasMain, d.hasEmptyMount = d.hasMain || isMain(n), d.hasEmptyMount || isEmptyMount(n)
	if isMain(n) || n.DataAtom == atom.Article || n.DataAtom == atom.H1 {
		for ; n != nil && !d.landmarks[n]; n = n.Parent {
			d.landmarks[n] = true
		}
	}
}
