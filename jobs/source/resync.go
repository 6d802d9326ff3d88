package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/feed"
	"github.com/vigil/vigil/jobs/text/plain"
)

// Resync marks a state whose digests another reader has made, and whose page was not kept. A migration sets it.
// The first good look then goes by what the state holds in plain, so that an upgrade is no news, and clears it.
type Resync struct {
	// LastLook is when that reader last ran.
	LastLook time.Time `json:"lastLook"`
	// OtherIDs says that it gave some items other ids, and did not see some at all.
	OtherIDs bool `json:"otherIDs,omitempty"`
}

// resyncItems marks as stale the look's items that the other reader had before it, under whatever id.
func (a *Assessed) resyncItems() {
	resync, items := a.state.Resync, a.Look.Items
	if resync == nil || !a.state.Listed {
		return
	}
	known, aliases := a.state.known(), setOf(a.state.Aliases)
	for _, item := range items {
		if known[item.ID] {
			delete(aliases, item.titleAndTime())
		}
	}
	if resync.OtherIDs {
		a.translateIDs(known)
	}
	firstKnown := slices.IndexFunc(items, func(item Item) bool { return known[item.ID] })
	// A feed's undated items follow the others, in an order of their own.
	firstUndated := slices.IndexFunc(items, func(item Item) bool { return known[item.ID] && item.published().IsZero() })
	stored := a.state.known()
	for i, item := range items {
		published := item.published()
		switch {
		case stored[item.ID]:
		case known[item.ID], aliases[item.titleAndTime()], resync.OtherIDs && a.wasInList(item):
			items[i].Stale = true
		case a.Spec.Kind == feedKind().name && !published.IsZero():
			// Ahead of the items that it knew, that reader can have missed only one whose title it took for markup.
			misread := resync.OtherIDs && (i > firstKnown || strings.ContainsAny(item.title(), "<&"))
			items[i].Stale = (misread || firstKnown < 0) && !published.After(resync.LastLook)
		case !resync.OtherIDs:
		case a.Spec.Kind == feedKind().name:
			items[i].Stale = firstUndated >= 0 && i > firstUndated
		case a.kind.archive: // Such a list has its latest first.
			items[i].Stale = item.Stale || firstKnown >= 0 && i > firstKnown
		case a.items != nil && firstKnown >= 0: // The other ids have been worked out.
		default:
			items[i].Stale = a.wasInText(item)
		}
	}
}

// translateIDs adds to the known ids those of the items that are known by another. Each id stands for one item.
func (a *Assessed) translateIDs(known map[string]bool) {
	unused := maps.Clone(known)
	for _, item := range a.Look.Items {
		delete(unused, item.ID)
	}
	for _, item := range a.Look.Items {
		for _, id := range otherIDs(item) {
			if unused[id] && !known[item.ID] {
				unused[id], known[item.ID] = false, true
			}
		}
	}
}

// otherIDs returns the ids that the other reader may have given an item, with or without the key `id`.
// It did not clean a feed's addresses, and it rounded an integer that is too long for an int.
func otherIDs(item Item) (ids []string) {
	if written := item.written; written != (feed.Written{}) {
		id := written.ID
		if id == "" {
			id = fmt.Sprintf("%.16x", sha256.Sum256([]byte(written.Link+"\x00"+item.title())))
		}
		byID, _ := digestOf(id) // Any string can be encoded.
		byLink, _ := digestOf(written.Link)
		return []string{digest(id), byID, byLink}
	}
	rounded := wholeLongInteger.ReplaceAllStringFunc(string(item.Data), func(text string) string {
		numeral := strings.Trim(text, `"`)
		if _, err := strconv.ParseInt(numeral, 10, 64); err == nil {
			return text
		}
		number, _ := strconv.ParseFloat(numeral, 64)
		data, _ := plain.JSON(number) // An infinite one matches no id.
		ids = append(ids, digest(string(data)))
		return string(data)
	})
	return append(ids, digest(rounded))
}

// wholeLongInteger matches a longInteger as an item's data has it, which may be as a string.
var wholeLongInteger = regexp.MustCompile(`"-?\d{19,}"|-?\d{19,}`)

// wasInList reports whether the feed that the other reader last saw has an item with this title and time.
func (a *Assessed) wasInList(item Item) bool {
	return a.kind.archive && a.state.Previous != nil && item.title() != "" && slices.ContainsFunc(a.state.Previous.Items, func(earlier Item) bool {
		return earlier.title() == item.title() && earlier.published().Equal(item.published())
	})
}

// longInteger matches an integer that a float cannot hold.
var longInteger = regexp.MustCompile(`\d{19,}`)

// wasInText reports whether an item that the other reader misread stands in the text that it last saw.
func (a *Assessed) wasInText(item Item) bool {
	telling := longInteger.FindString(string(item.Data))
	if a.state.Previous == nil {
		return telling != ""
	}
	if a.items == nil {
		telling = item.Headline()
	}
	return telling != "" && strings.Contains(a.state.Previous.Text, telling)
}

// resyncText reports whether the look has really changed, given whether its digest differs and whether items have arrived.
func (a *Assessed) resyncText(ctx context.Context, differs, arrived bool) bool {
	st := &a.state
	resync, previous := st.Resync, st.Previous
	st.Resync = nil
	readsContent := a.compare == nil || a.comparesAny("text", "json", "items")
	switch {
	case !differs || !readsContent:
	case a.listed() && a.needs.new && a.compare == nil:
		differs = arrived
	case a.listed() && a.items == nil:
		differs = arrived || !resync.OtherIDs && !a.kind.archive
	case a.Look.Answer != nil && a.Look.Answer.Rendered: // The other reader had no browser, and saw none of this.
		differs = false
	case a.Look.IsPage:
		options, charset := a.pageKeys()
		differs = previous != nil && a.Look.Answer != nil && a.Look.Answer.forReader(charset).Differs(ctx, options, previous.Text)
	case previous != nil:
		garbled := strings.ContainsRune(previous.Text, utf8.RuneError)
		redactedMore := strings.Count(a.Look.Text, secret.Redacted) > strings.Count(previous.Text, secret.Redacted)
		differs = !garbled && !redactedMore && previous.readable() != a.Look.readable()
	}
	switch {
	case previous == nil:
	case !differs && !st.Changed:
		st.Previous = nil
	case a.Look.IsPage:
		relaid := *previous
		relaid.Text, relaid.IsPage, relaid.At = relayOut(previous.Text, a.Look.Text), true, resync.LastLook
		st.Previous, st.Latest = &relaid, new(a.Look.version())
	}
	return differs
}

// linkAddress matches the address of a link in a page's text.
var linkAddress = regexp.MustCompile(`\]\([^)\s]*\)`)

// relayOut returns an earlier text with each line that a later one has too, but for its marks, written as it is there.
func relayOut(earlier, later string) string {
	words := func(line string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return -1
		}, linkAddress.ReplaceAllString(line, ""))
	}
	byWords := map[string]string{}
	for line := range strings.SplitSeq(later, "\n") {
		byWords[words(line)] = line
	}
	lines := strings.Split(earlier, "\n")
	for i, line := range lines {
		if key := words(line); key != "" {
			lines[i] = cmp.Or(byWords[key], line)
		}
	}
	return strings.Join(lines, "\n")
}
