package feed

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
)

// Former returns the item as the first release read it, or a zero Item if that release could not.
// Its state has only that reading's ids, so what Former gives must not change.
func (e Entry) Former() Item {
	if e.former == nil {
		return Item{}
	}
	return e.former()
}

func (e element) formerItem() Item {
	e.base = e.base.WithSecretPath(false)
	var dates []string
	for _, name := range []string{"pubdate", "published", "dc:date", "updated", "atom:updated"} {
		dates = append(dates, e.fields[name].content)
	}
	item := Item{
		ID:      cmp.Or(e.fields["guid"].content, e.fields["id"].content, e.about),
		Title:   e.text(markup, "title", "dc:title", "media:title"),
		Link:    e.link(),
		Summary: e.text(markup, "description", "summary", "content:encoded", "content", "dc:description", "media:description", "itunes:summary"),
		Time:    idTime(dates),
	}
	if item == (Item{}) {
		return item
	}
	return item.capped()
}

func formerJSON(item Item, given jsonItem, base link.Base) func() Item {
	return func() Item {
		item.Link = base.WithSecretPath(false).Resolve(cmp.Or(given.URL, given.ExternalURL))
		item.Time = idTime([]string{given.Published, given.Modified})
		return item.capped()
	}
}

func (item Item) capped() Item {
	item.Title = page.Cut(strings.Join(strings.Fields(item.Title), " "), idTitle)
	item.Summary = page.Cut(strings.TrimSpace(item.Summary), idSummary)
	if item.ID == "" {
		item.ID = digest(item.Link, cmp.Or(item.Title, item.Summary))
	} else if len(item.ID) > maxID {
		item.ID = digest(item.ID)
	}
	return item
}

// writtenName is nameOf with the prefix that the feed wrote, which is how the first release took it.
func (r *xmlReader) writtenName(tag xml.StartElement) string {
	if tag.Name.Space == r.prefix {
		return strings.ToLower(tag.Name.Local)
	}
	return strings.ToLower(tag.Name.Space + ":" + tag.Name.Local)
}
