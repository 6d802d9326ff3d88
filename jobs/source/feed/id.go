package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/plain"
)

// IDs are stored, so a change to anything in this file makes old items news.
const (
	idTitle   = 300  // the characters of a title that count towards an ID
	idSummary = 1000 // and of a summary
	maxID     = 200  // bytes; a longer id is replaced by its digest
)

// identity returns the feed's id for an item, or makes one. The date is no part
// of that, since some feeds stamp every item with the time of the request.
func (item Item) identity() string {
	id := item.ID
	if strings.HasPrefix(id, "http") {
		id = link.Clean(id)
	}
	switch {
	case id == "":
		return digest(item.Link, cmp.Or(plain.Cut(item.Title, idTitle), plain.Cut(item.Summary, idSummary)))
	case len(id) > maxID:
		return digest(id)
	}
	return id
}

// distinct drops repeated entries, and tells apart different ones that share an ID.
func distinct(drafts []draft) []draft {
	sharing := map[string][]*draft{}
	for i := range drafts {
		sharing[drafts[i].ID] = append(sharing[drafts[i].ID], &drafts[i])
	}
	for _, group := range sharing {
		if len(group) > 1 {
			tellApart(group)
		}
	}
	return slices.DeleteFunc(drafts, func(d draft) bool { return d.ID == "" })
}

// tellApart gives entries with one ID their own, and none to a repeated one. The
// oldest keeps it, being the one that an earlier look has seen.
func tellApart(group []*draft) {
	times := make(map[*draft]time.Time, len(group))
	for _, d := range group {
		times[d] = idTime(d.dates)
	}
	slices.SortStableFunc(group, func(a, b *draft) int { return times[b].Compare(times[a]) })
	taken := map[string]bool{}
	for _, d := range slices.Backward(group) {
		long := digest(d.ID, d.Link, plain.Cut(d.Title, idTitle), plain.Cut(d.Summary, idSummary), times[d].Format(time.RFC3339))
		whole := digest(long, d.Title, d.Summary)
		if times[d].IsZero() {
			whole = digest(whole, cmp.Or(d.dates...))
		}
		switch {
		case taken[whole]:
			d.ID = ""
		case taken[long]:
			d.ID = whole
		case len(taken) > 0:
			d.ID = long
		}
		taken[long], taken[whole] = true, true
	}
}

// idTime is the time that counts towards an ID. It rests on the entry alone, and not on the reader's zone or the feed's language.
func idTime(dates []string) time.Time {
	for _, text := range dates {
		if t, ok := parseDate(text, time.UTC); ok {
			return t.UTC()
		}
	}
	return time.Time{}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
