package feed

import (
	"cmp"
	"encoding/xml"
	"html"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
)

var (
	// markup tells HTML from text that merely holds a bracket, such as "Vec<T>".
	markup = regexp.MustCompile(`(?i)</[a-z]|<(?:p|br|hr|img|div|li)[\s/>]|<!--|<[a-z]+\s+[a-z-]+=`)
	// titleMarkup is stricter, since a title may be about a tag: "Why <div> is no button".
	titleMarkup = regexp.MustCompile(`(?i)</[a-z]|<br\s*/?>|<img\s`)
)

// element is an RSS item or an Atom entry: the first child of each name.
type element struct {
	fields map[string]field
	base   link.Base
	about  string // RSS 1's id
	isAtom bool
}

type field struct {
	tag     xml.StartElement
	content string
}

func (e element) add(name string, f field) {
	href := attribute(f.tag, "href")
	if href != "" && (name == "link" || name == "atom:link") {
		name = "link " + cmp.Or(attribute(f.tag, "rel"), "alternate")
		f.content = href
	}
	if e.fields[name].content == "" {
		e.fields[name] = f
	}
}

func (e element) draft() draft {
	d := draft{Item: Item{
		ID:    cmp.Or(e.fields["guid"].content, e.fields["id"].content, e.about, e.fields["atom:id"].content),
		Title: e.text(titleMarkup, "title", "dc:title", "atom:title", "media:title", "itunes:title"),
		Link:  e.link(),
		Summary: e.text(markup, "description", "summary", "content:encoded", "content", "dc:description", "media:description", "itunes:summary",
			"atom:summary", "atom:content", "itunes:subtitle"),
	}}
	for _, name := range [...]string{
		"pubdate", "published", "dc:date", "updated", "atom:updated",
		"atom:published", "issued", "dcterms:issued", "dcterms:created", "created", "dcterms:date", "date", "modified", "dcterms:modified",
	} {
		if date := e.fields[name].content; date != "" {
			d.dates = append(d.dates, date)
		}
	}
	return d
}

func (e element) link() string {
	for _, name := range []string{"link", "link alternate"} {
		if f := e.fields[name]; f.content != "" {
			return e.base.Rebase(attribute(f.tag, "base")).Resolve(f.content)
		}
	}
	guid := e.fields["guid"]
	if strings.HasPrefix(guid.content, "http") && attribute(guid.tag, "isPermaLink") != "false" {
		return guid.content
	}
	return e.base.Resolve(cmp.Or(attribute(e.fields["enclosure"].tag, "url"), e.fields["link enclosure"].content))
}

// text returns the first of the named fields that has something to read.
func (e element) text(isHTML *regexp.Regexp, names ...string) string {
	for _, name := range names {
		if text := e.plain(e.fields[name], isHTML); text != "" {
			return text
		}
	}
	return ""
}

// plain believes the type that Atom declares. RSS declares none, so isHTML decides.
func (e element) plain(f field, isHTML *regexp.Regexp) string {
	declared := attribute(f.tag, "type")
	switch {
	case e.isAtom && declared == "text":
		return f.content
	case strings.HasSuffix(declared, "html"), isHTML.MatchString(f.content):
		return page.Fragment(f.content)
	}
	return html.UnescapeString(f.content)
}
