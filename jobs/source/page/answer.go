package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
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

// Content is an answer as a reader sees it.
type Content struct {
	Text string
	// Blank says that the whole answer has nothing to see. Text may still be a page's title.
	Blank bool
	// Verbatim says that Text was neither converted from another character set nor laid out, beyond a few plain
	// paragraphs. The first release read such an answer in the same way.
	Verbatim bool
}

// Read returns the text of an answer: HTML as Page gives it, and other text as it is.
// With a CSS selector, the body is read as HTML whatever its type, and only matches count.
// A picture or another binary file is described in one line, which changes when the file does.
func (a Answer) Read(selector string) (Content, error) {
	sniffed := http.DetectContentType(a.Body)
	mediaType := mediaTypeOf(cmp.Or(a.ContentType, sniffed))
	isHTML := selector != "" || (mediaType == "text/html" || mediaType == "application/xhtml+xml") && !json.Valid(a.Body)

	labels := []string{a.Charset, charset.Of(a.ContentType), charset.OfXML(a.Body)}
	if isHTML {
		labels = append(labels, metaCharset(a.Body))
	}
	text, err := charset.Decode(a.Body, labels...)
	if err != nil {
		if isHTML || strings.HasPrefix(sniffed, "text/") {
			return Content{}, err
		}
		return Content{Text: fmt.Sprintf("[%s, %d bytes, SHA-256 %x]", mediaType, len(a.Body), sha256.Sum256(a.Body))}, nil
	}

	content := Content{Text: text, Blank: strings.TrimSpace(text) == "", Verbatim: true}
	switch {
	case selector != "":
		content, err = Select(text, selector, a.Base)
	case isHTML:
		content = Page(text, a.Base)
	}
	content.Verbatim = content.Verbatim && text == string(bytes.TrimPrefix(a.Body, []byte("\uFEFF")))
	return content, err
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
