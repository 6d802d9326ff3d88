// Package page turns HTML into the text that a reader can reach. Scripts, styles,
// menus, the site's footer and consent banners are left out; style sheets are not evaluated.
package page

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/net/html"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
)

func readPage(ctx context.Context, source string, base link.Base, o Options) (Content, error) {
	root, err := parse(ctx, source)
	if errors.Is(err, errTangled) {
		return readTangled(ctx, source, o)
	}
	if err != nil {
		return Content{}, err
	}
	return survey(root, base).read(ctx, o)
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
func (d *document) read(ctx context.Context, o Options) (Content, error) {
	content := Content{HTML: true, Product: d.product()}
	seen := d.glance()
	content.Blank = seen.all == "" && content.Product == nil
	content.WaitsForScripts = content.Product == nil && d.waitsForScripts(seen)
	content.SignIn = content.Product == nil && d.isSignIn()
	content.Refresh = d.refresh(content.WaitsForScripts)

	var err error
	if o.Selector == "" {
		content.Text, err = d.wholeText(ctx, o)
		if content.Text == "" && seen.all == "" {
			content.Text = d.title
		}
		content.Text = content.Product.addLine(content.Text)
		return content, err
	}
	content.Text, err = d.selectedText(ctx, o)
	if content.Text != "" && !isPlaceholder(content.Text) {
		content.WaitsForScripts = false
	}
	return content, err
}

// wholeText returns the page less its furniture, with the main content first. A page of menus alone is its menus.
func (d *document) wholeText(ctx context.Context, o Options) (string, error) {
	if err := d.ignore(ctx, o.Ignore); err != nil {
		return "", err
	}
	d.dropUnreachable(d.root)
	content, menus := d.arrange()
	text, err := render(ctx, content, d.base)
	if text == "" && err == nil {
		return render(ctx, menus, d.base)
	}
	return text, err
}

func (d *document) selectedText(ctx context.Context, o Options) (string, error) {
	matches, err := d.selection(ctx, o.Selector)
	if err != nil {
		return "", err
	}
	if err := d.ignore(ctx, o.Ignore); err != nil {
		return "", err
	}
	var blocks []*html.Node
	for _, match := range matches {
		if d.holds(match) {
			d.dropUnreachable(match)
			blocks = append(blocks, paragraphOf(match))
		}
	}
	return render(ctx, blocks, d.base)
}
