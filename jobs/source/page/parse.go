package page

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// These limits keep time and memory in step with a page's size.
const (
	// maxParts bounds a page's elements, attributes, comments and runs of text together.
	maxParts = 750_000
	// maxAttributes bounds the attributes of one tag.
	maxAttributes = 1000
	// maxReopened bounds the parser's copies of formatting elements that are left open, and of their attributes.
	maxReopened = 500_000
	// maxText bounds the bytes of a page's text, in which each link repeats the page's address.
	maxText = 16 << 20
)

// errTangled says that a page's tags are too deeply nested or too unbalanced to build a tree of.
var errTangled = errors.New("the page's tags are tangled")

func parse(ctx context.Context, source string) (*html.Node, error) {
	slim, err := prune(ctx, source)
	if err != nil {
		return nil, err
	}
	root, err := html.Parse(cancelable{ctx, bytes.NewReader(slim)})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errTangled
	}
	return root, nil
}

// prune checks a page against the limits, and returns it without what only costs time to parse: the code
// of its scripts and styles, and each <html> and <body> tag after the first, whose attributes would be merged.
func prune(ctx context.Context, source string) ([]byte, error) {
	slim := make([]byte, 0, len(source)/2)
	var size census
	var inCode bool
	seen := map[atom.Atom]bool{}
	for z := html.NewTokenizer(cancelable{ctx, strings.NewReader(source)}); ; {
		kind := z.Next()
		if kind == html.ErrorToken {
			break
		}
		if kind == html.TextToken && inCode {
			continue
		}
		start := len(slim)
		slim = append(slim, z.Raw()...)
		written := slim[start:]
		name, _ := z.TagName()
		tag := atom.Lookup(name)
		inCode = kind == html.StartTagToken && (tag == atom.Style || tag == atom.Script && !bytes.Contains(bytes.ToLower(written), []byte("ld+json")))

		switch kind {
		case html.EndTagToken:
			size.close(tag)
		case html.StartTagToken, html.SelfClosingTagToken:
			if size.inDrawing() && !inCode {
				z.NextIsNotRawText()
			}
			if tag == atom.Html || tag == atom.Body {
				if seen[tag] {
					slim = slim[:start]
				}
				seen[tag] = true
			}
			size.open(tag, kind, countAttributes(z), len(written))
		default: // Where the parser sees no raw text, it finds tags in this.
			size.parts += 1 + bytes.Count(written, []byte("<"))
		}
		if err := size.excess(); err != nil {
			return nil, err
		}
	}
	if ctx.Err() == nil && size.reopened > maxReopened {
		return nil, errTangled
	}
	return slim, ctx.Err()
}

func countAttributes(z *html.Tokenizer) int {
	count := 0
	for more := true; more && count <= maxAttributes; {
		var key []byte
		if key, _, more = z.TagAttr(); key != nil {
			count++
		}
	}
	return count
}

// census estimates, from a page's tags, how much the parser would build.
type census struct {
	parts, mostAttributes int
	// drawings counts the open <svg> and <math> elements, in which no tag starts raw text.
	drawings int
	// formatting holds the weight of each open formatting element by its tag, and weight their sum.
	formatting map[atom.Atom][]int
	weight     int
	reopened   int
}

func (c *census) inDrawing() bool { return c.drawings > 0 }

func (c *census) open(tag atom.Atom, kind html.TokenType, attributes, length int) {
	c.parts += 1 + attributes
	c.mostAttributes = max(c.mostAttributes, attributes)
	if gapAround(tag) != noGap && !isVoid(tag) {
		c.reopened += c.weight
	}
	switch {
	case (tag == atom.Svg || tag == atom.Math) && kind == html.StartTagToken:
		c.drawings++
	case isFormatting(tag):
		if tag == atom.A || tag == atom.Nobr { // These close their own kind.
			c.close(tag)
		}
		if c.formatting == nil {
			c.formatting = map[atom.Atom][]int{}
		}
		const bytesPerPart = 100
		weight := 1 + attributes + length/bytesPerPart
		c.formatting[tag] = append(c.formatting[tag], weight)
		c.weight += weight
	}
}

func (c *census) close(tag atom.Atom) {
	if (tag == atom.Svg || tag == atom.Math) && c.inDrawing() {
		c.drawings--
	}
	if open := c.formatting[tag]; len(open) > 0 {
		c.weight -= open[len(open)-1]
		c.formatting[tag] = open[:len(open)-1]
	}
}

// excess returns the limit that the page is past, or nil.
func (c *census) excess() error {
	switch {
	case c.parts > maxParts:
		return fault.New(message.New("webPage.tooManyParts", "max", maxParts), message.New("webPage.tooLargeHint"))
	case c.mostAttributes > maxAttributes:
		return fault.New(message.New("webPage.tooManyAttributes", "max", maxAttributes), message.New("webPage.tooLargeHint"))
	}
	return nil
}

// cancelable gives out a little at a time, so that whoever parses it stops soon after ctx is done.
type cancelable struct {
	ctx context.Context
	io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	const chunk = 16 << 10
	return c.Reader.Read(p[:min(len(p), chunk)])
}
