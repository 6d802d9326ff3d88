package page

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode"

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
	return parseMarkup(ctx, slim)
}

func parseMarkup(ctx context.Context, markup []byte) (*html.Node, error) {
	root, err := html.Parse(cancelable{ctx, bytes.NewReader(markup)})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, errTangled
	}
	return root, nil
}

// prune checks a page against the limits, and returns it without what only costs time to parse: the code of its scripts
// and styles, the paths of its drawings, and each <html> and <body> tag after the first, whose attributes would be merged.
func prune(ctx context.Context, source string) ([]byte, error) {
	slim := make([]byte, 0, len(source))
	var size census
	var inCode bool
	seen := map[atom.Atom]bool{}
	for z := html.NewTokenizer(cancelable{ctx, strings.NewReader(source)}); ; {
		attributes := countAttributes(source)
		if attributes > maxAttributes {
			return nil, fault.New(message.New("webPage.tooManyAttributes", "max", maxAttributes), message.New("webPage.tooLargeHint"))
		}
		kind := z.Next()
		if kind == html.ErrorToken {
			break
		}
		written := source[:len(z.Raw())]
		source = source[len(written):]
		if kind == html.TextToken && inCode {
			continue
		}
		name, _ := z.TagName()
		tag := atom.Lookup(name)
		inCode = kind == html.StartTagToken && (tag == atom.Style || tag == atom.Script && !strings.Contains(strings.ToLower(written), "ld+json"))

		if size.inDrawing() && string(name) == "path" {
			continue
		}
		switch kind {
		case html.EndTagToken:
			size.close(tag)
		case html.StartTagToken, html.SelfClosingTagToken:
			if size.inDrawing() && !inCode {
				z.NextIsNotRawText()
			}
			if tag == atom.Html || tag == atom.Body {
				if seen[tag] {
					continue
				}
				seen[tag] = true
			}
			size.open(tag, kind, attributes, len(written))
		default: // Where the parser sees no raw text, it finds tags in this.
			size.parts += 1 + strings.Count(written, "<")
			if kind == html.TextToken && strings.Contains(written, "<") {
				lower := strings.ToLower(written)
				size.roots += strings.Count(lower, "<body") + strings.Count(lower, "<html")
			}
		}
		if size.parts > maxParts {
			return nil, fault.New(message.New("webPage.tooManyParts", "max", maxParts), message.New("webPage.tooLargeHint"))
		}
		slim = append(slim, written...)
	}
	if ctx.Err() == nil && size.isTangled() {
		return nil, errTangled
	}
	return slim, ctx.Err()
}

// countAttributes counts the attributes of the tag that a source starts with, if it does, up to one past the limit.
// The tokenizer would first hold them all, and then pay for them again at every later tag.
func countAttributes(source string) int {
	if len(source) < 2 || source[0] != '<' || source[1] != '/' && !unicode.IsLetter(rune(source[1])) {
		return 0
	}
	count, afterGap, afterEquals := 0, false, false
	for i := 2; i < len(source) && source[i] != '>' && count <= maxAttributes; i++ {
		switch c := source[i]; {
		case c <= ' ':
			afterGap = true
		case afterEquals && (c == '"' || c == '\''):
			length := strings.IndexByte(source[i+1:], c)
			if length < 0 {
				return count
			}
			i += length + 1
			afterGap, afterEquals = true, false
		default:
			if afterGap && !afterEquals && c != '=' && c != '/' {
				count++
			}
			afterGap, afterEquals = c == '/', c == '='
		}
	}
	return count
}

// census estimates, from a page's tags, how much the parser would build.
type census struct {
	parts int
	// roots counts what may be <html> and <body> tags within raw text.
	roots int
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

func (c *census) isTangled() bool {
	const maxRoots = 100
	return c.reopened > maxReopened || c.roots > maxRoots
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
