// Package feed reads RSS 1 and 2, Atom and JSON Feed, as sites really serve them.
package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/source/page"
)

const (
	maxTitle   = 300
	maxSummary = 1000
	maxLead    = 100 // the start of a summary, where it stands in for a title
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

// Entry is an item, with how it used to be read.
type Entry struct {
	Item
	// Former returns the item as the first release read it, or a zero Item if that release could not.
	// Its state has only that reading's ids, so what Former gives must not change.
	Former func() Item
}

// controlReference matches &#0; to &#31;, in either base, but for white space.
var controlReference = regexp.MustCompile(`&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[\da-f]));`)

// Parse returns a feed's entries, newest first; those without a date follow, in
// the feed's order. Each has an ID of its own, which the next look will repeat.
func Parse(text string, base link.Base) ([]Entry, error) {
	text = strings.TrimSpace(controlReference.ReplaceAllLiteralString(strings.Map(xmlCharacter, text), ""))
	var entries []Entry
	var err error
	switch {
	case text == "":
		err = message.Error("feed.empty")
	case text[0] == '{':
		entries, err = parseJSON(text, base)
	default:
		entries, err = parseXML(text, base)
	}
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Item == Item{} })
	for i := range entries {
		entries[i].Item = entries[i].tidied()
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	return distinct(entries), nil
}

// xmlCharacter drops the control characters that XML forbids.
func xmlCharacter(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' {
		return -1
	}
	return r
}

// tidied caps the texts, cleans the addresses, and supplies a missing ID and title.
func (item Item) tidied() Item {
	item.Link = link.Clean(item.Link)
	if strings.HasPrefix(item.ID, "http") {
		item.ID = link.Clean(item.ID)
	}
	item = item.capped()
	if item.Title == "" {
		lead, _, _ := strings.Cut(item.Summary, "\n")
		item.Title = page.Cut(strings.Join(strings.Fields(lead), " "), maxLead)
	}
	return item
}

// capped returns the item within its limits, and with an ID. The date is no part
// of that, since some feeds stamp every item with the time of the request.
func (item Item) capped() Item {
	item.Title = page.Cut(strings.Join(strings.Fields(item.Title), " "), maxTitle)
	item.Summary = page.Cut(strings.TrimSpace(item.Summary), maxSummary)
	if item.ID == "" {
		item.ID = digest(item.Link, cmp.Or(item.Title, item.Summary))
	} else if len(item.ID) > maxID {
		item.ID = digest(item.ID)
	}
	return item
}

// distinct drops repeated entries, and tells apart different ones that share an
// ID. The oldest keeps it, being the one that an earlier look has seen.
func distinct(entries []Entry) []Entry {
	taken := map[string]bool{}
	kept := make([]Entry, 0, len(entries))
	for _, e := range slices.Backward(entries) {
		longID := digest(e.ID, e.Link, e.Title, e.Summary, e.Time.Format(time.RFC3339))
		if taken[longID] {
			continue
		}
		if taken[e.ID] {
			e.ID = longID
		}
		taken[e.ID], taken[longID] = true, true
		kept = append(kept, e)
	}
	slices.Reverse(kept)
	return kept
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
