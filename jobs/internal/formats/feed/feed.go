// Package feed reads RSS 1 and 2, Atom and JSON Feed, as sites really serve them.
package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

const (
	maxTitle   = 300
	maxSummary = 1000
	maxID      = 200 // bytes; a longer id is replaced by its digest
)

// Item is one entry of a feed. Title and Summary are plain text.
type Item struct {
	ID      string    `expr:"id" json:"id,omitzero"`
	Title   string    `expr:"title" json:"title,omitzero"`
	Link    string    `expr:"link" json:"link,omitzero"`
	Summary string    `expr:"summary" json:"summary,omitzero"`
	Time    time.Time `expr:"time" json:"time,omitzero"`
}

// Parse returns a feed's items, newest first; those without a date follow, in
// the feed's order. Each has an ID of its own, which the next look will repeat.
// Links are resolved against base, which may be nil.
func Parse(body []byte, contentType string, base *url.URL) ([]Item, error) {
	text, err := decode(body, contentType)
	if err != nil {
		return nil, err
	}
	base = withoutSecrets(base)
	var items []Item
	switch {
	case text == "":
		err = errors.New("the feed is an empty document: check the address")
	case text[0] == '{':
		items, err = parseJSON(text, base)
	default:
		items, err = parseXML(text, base)
	}
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item Item) bool { return item == Item{} })
	for i := range items {
		items[i].tidy()
	}
	slices.SortStableFunc(items, func(a, b Item) int { return b.Time.Compare(a.Time) })
	return distinct(items), nil
}

// tidy caps the texts and supplies a missing ID. The date is no part of that,
// since some feeds stamp every item with the time of the request.
func (item *Item) tidy() {
	item.Title = readable.Cut(strings.Join(strings.Fields(item.Title), " "), maxTitle)
	item.Summary = readable.Cut(strings.TrimSpace(item.Summary), maxSummary)
	if item.ID == "" {
		item.ID = digest(item.Link, cmp.Or(item.Title, item.Summary))
	} else if len(item.ID) > maxID {
		item.ID = digest(item.ID)
	}
}

// distinct drops repeated items, and tells apart different ones that share an
// ID. The oldest keeps it, being the one that an earlier look has seen.
func distinct(items []Item) []Item {
	taken := map[string]bool{}
	kept := make([]Item, 0, len(items))
	for _, item := range slices.Backward(items) {
		longID := digest(item.ID, item.Link, item.Title, item.Summary, item.Time.Format(time.RFC3339))
		if taken[longID] {
			continue
		}
		if taken[item.ID] {
			item.ID = longID
		}
		taken[item.ID], taken[longID] = true, true
		kept = append(kept, item)
	}
	slices.Reverse(kept)
	return kept
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// withoutSecrets keeps the credentials and the query of a feed's address out of
// the links that are relative to it.
func withoutSecrets(base *url.URL) *url.URL {
	if base == nil {
		return &url.URL{}
	}
	return &url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath}
}

func resolve(base *url.URL, link string) string {
	link = strings.TrimSpace(link)
	ref, err := url.Parse(link)
	if link == "" || err != nil || ref.IsAbs() || !base.IsAbs() {
		return link
	}
	return base.ResolveReference(ref).String()
}
