package feed

import (
	"cmp"
	"encoding/xml"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

// markup tells HTML from text that merely holds a bracket, such as "Vec<T>".
var markup = regexp.MustCompile(`(?i)</[a-z]|<(?:p|br|hr|img|div|li)[\s/>]|<!--|<[a-z]+\s+[a-z-]+=`)

// entry is an RSS item or an Atom entry: the first child of each name.
type entry struct {
	fields map[string]field
	base   *url.URL
	about  string // RSS 1's id
	isAtom bool
}

type field struct {
	tag     xml.StartElement
	content string
}

func (e entry) add(name string, f field) {
	if href := attribute(f.tag, "href"); href != "" && (name == "link" || name == "atom:link") {
		name, f.content = "link "+cmp.Or(attribute(f.tag, "rel"), "alternate"), href
	}
	if e.fields[name].content == "" {
		e.fields[name] = f
	}
}

func (e entry) item() Item {
	f := e.fields
	return Item{
		ID:      cmp.Or(f["guid"].content, f["id"].content, e.about),
		Title:   e.text("title", "dc:title", "media:title"),
		Link:    e.link(),
		Summary: e.text("description", "summary", "content:encoded", "content", "dc:description", "media:description", "itunes:summary"),
		Time:    firstDate(f["pubdate"].content, f["published"].content, f["dc:date"].content, f["updated"].content, f["atom:updated"].content),
	}
}

func (e entry) link() string {
	for _, name := range []string{"link", "link alternate"} {
		if f := e.fields[name]; f.content != "" {
			return resolve(rebase(e.base, f.tag), f.content)
		}
	}
	if guid := e.fields["guid"]; strings.HasPrefix(guid.content, "http") && attribute(guid.tag, "isPermaLink") != "false" {
		return guid.content
	}
	return resolve(e.base, cmp.Or(attribute(e.fields["enclosure"].tag, "url"), e.fields["link enclosure"].content))
}

// text returns the first of the named fields that has something to read.
func (e entry) text(names ...string) string {
	for _, name := range names {
		if text := e.plain(e.fields[name]); text != "" {
			return text
		}
	}
	return ""
}

// plain believes the type that Atom declares. RSS declares none.
func (e entry) plain(f field) string {
	declared := attribute(f.tag, "type")
	switch {
	case e.isAtom && declared == "text":
		return f.content
	case strings.HasSuffix(declared, "html"), markup.MatchString(f.content):
		return readable.Fragment(f.content)
	}
	return html.UnescapeString(f.content)
}
