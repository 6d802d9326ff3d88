// Package page turns HTML into the text that a reader can reach. Scripts, styles,
// menus, the site's footer and consent banners are left out; style sheets are not evaluated.
package page

import (
	"cmp"
	"context"
	"strings"

	"golang.org/x/net/html"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
)

// readMarkup reads what prune has left of a page.
func readMarkup(ctx context.Context, markup []byte, base link.Base, o Options) (Content, error) {
	root, err := parseMarkup(ctx, markup)
	if err != nil {
		return Content{}, err
	}
	return survey(ctx, root, base).read(o)
}

// readTangled gives plain text for a page that has no tree, and so takes no selector.
func readTangled(ctx context.Context, source string, o Options) (Content, error) {
	if selector := cmp.Or(o.Selector, strings.Join(o.Ignore, ", ")); selector != "" {
		return Content{}, fault.New(message.New("webPage.tangled", "selector", selector), message.New("webPage.tangledCure"))
	}
	text := fragment(cancelable{ctx, strings.NewReader(source)})
	if err := ctx.Err(); err != nil {
		return Content{}, err
	}
	return Content{Text: text, HTML: true, Blank: text == "", WaitsForScripts: isPlaceholder(text)}, nil
}

// read takes the document apart. What it says of the page as a whole does not depend on the options.
func (d *document) read(o Options) (Content, error) {
	content := Content{HTML: true, Product: d.product()}
	seen := d.glance()
	content.Blank = seen.all == "" && content.Product == nil
	content.WaitsForScripts = content.Product == nil && d.waitsForScripts(seen)
	content.SignIn = content.Product == nil && d.isSignIn()
	content.Refresh = d.refresh(content.WaitsForScripts)

	parts, menus, err := d.parts(o)
	if err != nil {
		return content, err
	}
	if content.Text, err = render(d.ctx, parts, d.base); err != nil {
		return Content{}, err
	}
	if o.Selector != "" {
		content.WaitsForScripts = content.WaitsForScripts && isPlaceholder(content.Text)
		return content, nil
	}
	switch {
	case seen.all == "":
		content.Text = cmp.Or(content.Text, d.title)
	case seen.content == "" && content.Text == "": // A page of menus alone is its menus.
		content.Text, err = render(d.ctx, menus, d.base)
	}
	if content.Text == "" && content.Product == nil && !content.Blank && len(o.Ignore) > 0 && err == nil {
		return content, fault.New(message.New("webPage.allIgnored", "selector", strings.Join(o.Ignore, ", ")), message.New("webPage.allIgnoredCure"))
	}
	content.Text = content.Product.addLine(content.Text)
	return content, err
}

// parts returns the elements to read, in order, and the menus that were taken out of them.
func (d *document) parts(o Options) (parts, menus []*html.Node, err error) {
	var matches []*html.Node
	if o.Selector != "" {
		if matches, err = d.selection(o.Selector); err != nil {
			return nil, nil, err
		}
	}
	if err := d.ignore(o.Ignore); err != nil {
		return nil, nil, err
	}
	if o.Selector == "" {
		d.dropUnreachable(d.root)
		parts, menus = d.arrange()
	}
	for _, match := range matches {
		if encloses(d.root, match) {
			d.dropUnreachable(match)
			parts = append(parts, paragraphOf(match))
		}
	}
	return parts, menus, nil
}
