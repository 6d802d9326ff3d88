// Package feed reads RSS 1 and 2, Atom and JSON Feed, as sites really serve them.
package feed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/plain"
)

// maxLead is how many characters of a summary stand in for a missing title.
const maxLead = 100

// Item is one entry of a feed. Title and Summary are plain text, and whole.
type Item struct {
	ID      string    `expr:"id" json:"id,omitzero"`
	Title   string    `expr:"title" json:"title,omitzero"`
	Link    string    `expr:"link" json:"link,omitzero"`
	Summary string    `expr:"summary" json:"summary,omitzero"`
	Time    time.Time `expr:"time" json:"time,omitzero"`
}

// Entry is an item, and what could not be read of it.
type Entry struct {
	Item
	// UnreadDate quotes the entry's date if that could not be read in full. Time is
	// then zero, or in the reader's zone if it is only the date's zone that is unknown.
	UnreadDate string  `expr:"-" json:"-"`
	Written    Written `expr:"-" json:"-"`
}

// Written is an entry's id and link before they were cleaned. It is zero if that has changed neither.
type Written struct{ ID, Link string }

// document is a feed as it is written.
type document struct {
	language string
	entries  []draft
}

// draft is an entry whose dates are still text, the preferred one first.
type draft struct {
	Item
	dates   []string
	written Written
}

// controlReference matches &#0; to &#31;, in either base, but for white space.
var controlReference = regexp.MustCompile(`&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[\da-f]));`)

// Parse returns a feed's entries, newest first; those without a date follow, in
// the feed's order. Each has an ID of its own, which the next look will repeat.
// Times are returned in UTC. One that names no zone is read in zone.
func Parse(text string, base link.Base, zone *time.Location) ([]Entry, error) {
	text = strings.TrimSpace(controlReference.ReplaceAllLiteralString(strings.Map(xmlCharacter, post.StripEscapes(text)), ""))
	var doc document
	var err error
	switch {
	case text == "":
		err = message.Error("feed.empty")
	case text[0] == '{':
		doc, err = parseJSON(text, base)
	default:
		doc, err = parseXML(text, base)
	}
	if err != nil {
		return nil, err
	}
	doc.entries = slices.DeleteFunc(doc.entries, func(d draft) bool { return d.Item == Item{} && cmp.Or(d.dates...) == "" })
	for i, d := range doc.entries {
		tidied := d.tidied()
		if tidied.Link != d.Link || d.ID != "" && tidied.ID != d.ID {
			doc.entries[i].written = Written{ID: d.ID, Link: d.Link}
		}
		doc.entries[i].Item = tidied
	}
	dates := newDateReader(zone, doc.isChinese())
	var entries []Entry
	for _, d := range distinct(doc.entries) {
		entry := Entry{Item: d.Item, Written: d.written}
		entry.Time, entry.UnreadDate = dates.first(d.dates)
		entries = append(entries, entry)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	return entries, nil
}

// isChinese also goes by the titles, since many feeds name no language, or keep their generator's English.
func (doc document) isChinese() bool {
	holds := func(text string, scripts ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, scripts...) })
	}
	chinese := 0
	for _, d := range doc.entries {
		if holds(d.Title, unicode.Han) && !holds(d.Title, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			chinese++
		}
	}
	return strings.HasPrefix(strings.ToLower(doc.language), "zh") || 2*chinese > len(doc.entries)
}

// xmlCharacter drops the control characters that XML forbids.
func xmlCharacter(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' {
		return -1
	}
	return r
}

// tidied cleans the texts and the addresses, and supplies a missing ID and title.
func (item Item) tidied() Item {
	item.Link = link.Clean(item.Link)
	item.Title = plain.Line(item.Title)
	item.Summary = strings.TrimSpace(item.Summary)
	item.ID = item.identity()
	if item.Title == "" {
		lead, _, _ := strings.Cut(plain.Cut(item.Summary, idSummary), "\n")
		item.Title = plain.Cut(plain.Line(lead), maxLead)
	}
	return item
}
