package readable

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdown converts for a model or a condition to read, not for a round trip:
// nothing is escaped, an image is its description, and a table row is one line.
// The converter's table plugin pads and spans cells, so a small page can make
// it build an enormous grid.
func markdown(root *html.Node, links *url.URL) (string, error) {
	conv := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
	)
	conv.Register.RendererFor("img", converter.TagTypeInline, renderImage, converter.PriorityEarly)
	conv.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	conv.Register.RendererFor("td", converter.TagTypeBlock, renderCell, converter.PriorityEarly)
	conv.Register.RendererFor("th", converter.TagTypeBlock, renderCell, converter.PriorityEarly)

	out, err := conv.ConvertNode(root, converter.WithDomain(links.String()))
	if err != nil {
		return "", fmt.Errorf("converting the page to text: %w", err)
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">").Replace(string(out)), nil
}

func renderImage(_ converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	_, _ = w.WriteString(attribute(n, "alt"))
	return converter.RenderSuccess
}

func renderRow(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	ctx.RenderChildNodes(ctx, w, n)
	_, _ = w.WriteString("\n")
	return converter.RenderSuccess
}

func renderCell(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	if n.PrevSibling != nil {
		_, _ = w.WriteString(" | ")
	}
	ctx.RenderChildNodes(ctx, w, n)
	return converter.RenderSuccess
}

// linkBase returns what a page's links are relative to. The page's own
// credentials and query are left out, or a link to "#top" would repeat them.
func linkBase(doc *html.Node, page *url.URL) *url.URL {
	links := &url.URL{}
	if page != nil {
		links = &url.URL{Scheme: page.Scheme, Host: page.Host, Path: page.Path, RawPath: page.RawPath}
	}
	if tag := find(doc, atom.Base); tag != nil {
		if declared, err := links.Parse(attribute(tag, "href")); err == nil {
			return declared
		}
	}
	return links
}
