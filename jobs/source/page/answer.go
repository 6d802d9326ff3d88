package page

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/charset"
)

// Answer is what a server sent.
type Answer struct {
	Body        []byte
	ContentType string
	// Charset, if it is set, overrules what the answer declares.
	Charset string
	Base    link.Base
}

// Options say which parts of a page count. Both hold CSS selectors.
type Options struct {
	// Selector, if it is set, keeps only its matches, and has the body read as HTML whatever its type.
	Selector string
	// Ignore leaves out its matches. One that matches nothing is no error.
	Ignore []string
}

// Content is an answer as a reader sees it.
type Content struct {
	Text string
	// HTML says that the answer was read as a page.
	HTML bool
	// Blank says that the whole answer has nothing to see. Text may still be a page's title.
	Blank bool
	// WaitsForScripts says that a page has no product, and no text beyond the likes of "Loading…".
	WaitsForScripts bool
	// SignIn says that the page is a sign-in form, and little else.
	SignIn bool
	// Refresh is the address that the page at once sends its reader on to, or "".
	Refresh string
	// Product is what the page's structured data offers, or nil.
	Product *Product
}

// Read returns the text of an answer: the content of a page, and other text as it is.
// A picture or another binary file is described in one line, which changes when the file does.
// If a selector matches nothing, the error comes with all of Content but Text, which may say why.
// Once ctx is done, Read soon returns its error.
func (a Answer) Read(ctx context.Context, o Options) (Content, error) {
	return new(Cache).Read(ctx, a, o)
}

// decode returns the answer as UTF-8. If it is a page, Text is its source.
func (a Answer) decode(o Options) (Content, error) {
	sniffed := http.DetectContentType(a.Body)
	mediaType := mediaTypeOf(cmp.Or(a.ContentType, sniffed))
	isHTML := o.Selector != "" || (mediaType == "text/html" || mediaType == "application/xhtml+xml") && !json.Valid(a.Body)

	labels := []string{a.Charset, charset.Of(a.ContentType), charset.OfXML(a.Body)}
	if isHTML && !slices.ContainsFunc(labels, charset.Known) {
		labels = append(labels, metaCharset(a.Body))
	}
	text, err := charset.Decode(a.Body, labels...)
	if err != nil {
		if isHTML || strings.HasPrefix(sniffed, "text/") {
			return Content{}, err
		}
		return Content{Text: a.describe()}, nil
	}
	return Content{Text: text, HTML: isHTML, Blank: strings.TrimSpace(text) == ""}, nil
}

// describe returns a line for an answer that is no text.
func (a Answer) describe() string {
	mediaType := mediaTypeOf(cmp.Or(a.ContentType, http.DetectContentType(a.Body)))
	return fmt.Sprintf("[%s, %d bytes, SHA-256 %x]", mediaType, len(a.Body), sha256.Sum256(a.Body))
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// metaCharset returns the label that a page's <meta> declares, or "".
func metaCharset(page []byte) string {
	const headBytes = 64 << 10
	tokens := html.NewTokenizer(bytes.NewReader(page[:min(len(page), headBytes)]))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		if token.DataAtom != atom.Meta {
			continue
		}
		meta := &html.Node{Attr: token.Attr}
		label := cmp.Or(attribute(meta, "charset"), charset.Of(attribute(meta, "content")))
		if label != "" {
			return charset.Legible(label)
		}
	}
	return ""
}
