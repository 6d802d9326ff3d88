package feed

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
)

// usualPrefixes gives the prefix by which each namespace is known here, whichever a feed chooses for it.
var usualPrefixes = map[string]string{
	"http://www.w3.org/2005/atom":                "atom",
	"http://purl.org/atom/ns#":                   "atom",
	"http://purl.org/rss/1.0":                    "",
	"http://my.netscape.com/rdf/simple/0.9":      "",
	"http://backend.userland.com/rss2":           "",
	"http://purl.org/dc/elements/1.1":            "dc",
	"http://purl.org/dc/terms":                   "dcterms",
	"http://purl.org/rss/1.0/modules/content":    "content",
	"http://search.yahoo.com/mrss":               "media",
	"http://www.itunes.com/dtds/podcast-1.0.dtd": "itunes",
}

// bareBracket matches a less-than sign that was left unescaped, and opens no tag.
var bareBracket = regexp.MustCompile(`<([\s\d=$])`)

// xmlReader works on raw tokens. Decoding into structs would take <media:title>
// for <title>, and give up at a stray end tag in a description.
type xmlReader struct {
	decoder *xml.Decoder
	prefix  string // of the feed's own elements; nearly always empty
	isAtom  bool
	// prefixes holds the usual prefix for each one that the feed has declared so far.
	prefixes map[string]string
}

func parseXML(text string, base link.Base) (document, error) {
	r := xmlReader{decoder: xml.NewDecoder(strings.NewReader(bareBracket.ReplaceAllString(text, "&lt;$1")))}
	r.prefixes = map[string]string{}
	r.decoder.Strict = false
	r.decoder.Entity = xml.HTMLEntity
	r.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }

	root, _, err := r.nextChild(xml.Name{})
	name := strings.ToLower(root.Name.Local)
	switch {
	case err == nil && name == "feed":
		r.prefix, r.isAtom = root.Name.Space, true
	case err == nil && (name == "rss" || name == "rdf"):
	default:
		return document{}, notAFeed(text, base)
	}
	return r.document(root, base.Rebase(attribute(root, "base")))
}

func (r *xmlReader) document(root xml.StartElement, base link.Base) (document, error) {
	doc := document{language: attribute(root, "lang")}
	for {
		child, ok, err := r.nextChild(root.Name)
		if !ok {
			return doc, err
		}
		switch r.nameOf(child) {
		case "channel":
			base = base.Rebase(attribute(child, "base"))
		case "language", "dc:language":
			language, err := r.field(child)
			if err != nil {
				return document{}, err
			}
			doc.language = language.content
		case "item", "entry":
			entry, err := r.entry(child, base.Rebase(attribute(child, "base")))
			if err != nil {
				return document{}, err
			}
			doc.entries = append(doc.entries, entry)
		}
	}
}

func (r *xmlReader) entry(start xml.StartElement, base link.Base) (draft, error) {
	e := element{base: base, isAtom: r.isAtom, about: attribute(start, "about"), fields: map[string]field{}}
	for {
		child, ok, err := r.nextChild(start.Name)
		if !ok {
			return e.draft(), err
		}
		name := r.nameOf(child)
		if name == "media:group" {
			continue // Its children, such as a video's description, count as the entry's.
		}
		f, err := r.field(child)
		if err != nil {
			return draft{}, err
		}
		e.add(name, f)
	}
}

// nextChild returns the next start tag, or false at parent's end tag.
func (r *xmlReader) nextChild(parent xml.Name) (xml.StartElement, bool, error) {
	for {
		token, err := r.token()
		if err != nil {
			return xml.StartElement{}, false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token, true, nil
		case xml.EndElement:
			if token.Name == parent {
				return xml.StartElement{}, false, nil
			}
		}
	}
}

// field reads up to start's end tag, writing any elements inside back as HTML.
func (r *xmlReader) field(start xml.StartElement) (field, error) {
	var content strings.Builder
	isXHTML := attribute(start, "type") == "xhtml"
	for depth := 1; ; {
		token, err := r.token()
		if err != nil {
			return field{}, err
		}
		switch token := token.(type) {
		case xml.CharData:
			if isXHTML {
				token = xml.CharData(html.EscapeString(string(token)))
			}
			content.Write(token)
		case xml.StartElement:
			if token.Name == start.Name {
				depth++
			}
			fmt.Fprintf(&content, "<%s", token.Name.Local)
			for _, a := range token.Attr {
				fmt.Fprintf(&content, ` %s="%s"`, a.Name.Local, html.EscapeString(a.Value))
			}
			content.WriteByte('>')
		case xml.EndElement:
			if token.Name == start.Name {
				depth--
				if depth == 0 {
					return field{tag: start, content: strings.TrimSpace(content.String())}, nil
				}
			}
			fmt.Fprintf(&content, "</%s>", token.Name.Local)
		}
	}
}

func (r *xmlReader) token() (xml.Token, error) {
	token, err := r.decoder.RawToken()
	switch {
	case errors.Is(err, io.EOF):
		return nil, message.Error("feed.truncated")
	case err != nil:
		return nil, message.Error("feed.malformed", "error", err)
	}
	if start, ok := token.(xml.StartElement); ok {
		r.notePrefixes(start)
	}
	return token, nil
}

func (r *xmlReader) notePrefixes(tag xml.StartElement) {
	for _, a := range tag.Attr {
		if a.Name.Space != "xmlns" {
			continue
		}
		namespace := strings.Replace(strings.ToLower(strings.TrimSuffix(a.Value, "/")), "https:", "http:", 1)
		if usual, known := usualPrefixes[namespace]; known {
			r.prefixes[a.Name.Local] = usual
		} else {
			delete(r.prefixes, a.Name.Local)
		}
	}
}

// nameOf returns a tag's name in lower case, with the usual prefix if it is an extension's.
func (r *xmlReader) nameOf(tag xml.StartElement) string {
	prefix, known := r.prefixes[tag.Name.Space]
	switch {
	case tag.Name.Space == "", known && (prefix == "" || prefix == "atom" && r.isAtom):
		return strings.ToLower(tag.Name.Local)
	case known:
		return prefix + ":" + strings.ToLower(tag.Name.Local)
	case tag.Name.Space == r.prefix:
		return strings.ToLower(tag.Name.Local)
	}
	return strings.ToLower(tag.Name.Space + ":" + tag.Name.Local)
}

func attribute(tag xml.StartElement, name string) string {
	for _, a := range tag.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
