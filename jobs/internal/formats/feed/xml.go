package feed

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"regexp"
	"strings"
)

var errTruncated = errors.New("the feed is cut short: it ends before its closing tag")

// bareBracket matches a less-than sign that was left unescaped, and opens no tag.
var bareBracket = regexp.MustCompile(`<([\s\d=$])`)

// xmlReader works on raw tokens. Decoding into structs would take <media:title>
// for <title>, and give up at a stray end tag in a description.
type xmlReader struct {
	decoder *xml.Decoder
	prefix  string // of the feed's own elements; nearly always empty
	isAtom  bool
}

func parseXML(text string, base *url.URL) ([]Item, error) {
	r := xmlReader{decoder: xml.NewDecoder(strings.NewReader(bareBracket.ReplaceAllString(text, "&lt;$1")))}
	r.decoder.Strict = false
	r.decoder.Entity = xml.HTMLEntity
	r.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }

	root, _, err := r.nextChild(xml.Name{})
	switch name := strings.ToLower(root.Name.Local); {
	case err == nil && name == "feed":
		r.prefix, r.isAtom = root.Name.Space, true
	case err == nil && (name == "rss" || name == "rdf"):
	default:
		return nil, notAFeed(text, base)
	}
	return r.items(root, rebase(base, root))
}

func (r *xmlReader) items(root xml.StartElement, base *url.URL) ([]Item, error) {
	var items []Item
	for {
		child, ok, err := r.nextChild(root.Name)
		if !ok {
			return items, err
		}
		switch r.nameOf(child) {
		case "channel":
			base = rebase(base, child)
		case "item", "entry":
			e, err := r.entry(child, rebase(base, child))
			if err != nil {
				return nil, err
			}
			items = append(items, e.item())
		}
	}
}

func (r *xmlReader) entry(start xml.StartElement, base *url.URL) (entry, error) {
	e := entry{base: base, isAtom: r.isAtom, about: attribute(start, "about"), fields: map[string]field{}}
	for {
		child, ok, err := r.nextChild(start.Name)
		if !ok {
			return e, err
		}
		name := r.nameOf(child)
		if name == "media:group" {
			continue // Its children, such as a video's description, count as the entry's.
		}
		f, err := r.field(child)
		if err != nil {
			return e, err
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
				if depth--; depth == 0 {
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
		return nil, errTruncated
	case err != nil:
		return nil, fmt.Errorf("the feed is malformed or cut short: %w", err)
	}
	return token, nil
}

// nameOf returns a tag's name in lower case, with its prefix if it is an extension's.
func (r *xmlReader) nameOf(tag xml.StartElement) string {
	if tag.Name.Space == r.prefix {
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

// rebase applies a tag's xml:base. One that is absurdly long is ignored, since
// every link below would repeat it.
func rebase(base *url.URL, tag xml.StartElement) *url.URL {
	const maxBase = 2000
	if declared := attribute(tag, "base"); declared != "" {
		if u, err := base.Parse(declared); err == nil && len(u.String()) <= maxBase {
			return u
		}
	}
	return base
}
