package source

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
)

// This file is the line in which a source's new items wait until a run has handled them.

const (
	// maxWaiting and maxWaitingBytes bound the new items that are stored. A run sees further ones for as long as the source has them.
	maxWaiting, maxWaitingBytes = 10_000, 16 << 20
	// maxDeparted is how many handled items are remembered after they have left the source.
	maxDeparted = 5000
	// firstLookItems is how much of an archive is news at the first look, unless `limit` says.
	firstLookItems = 20
	// maxSamples is how many items stand for a list: see State.Samples.
	maxSamples = 10
	// MaxRejections is how often the model may fail on an item before it is dead-lettered.
	MaxRejections = 3
)

type waiting struct {
	Item
	Since      time.Time `json:"since"`
	Rejections int       `json:"stumbles,omitempty"`
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// known returns the ids of all items seen.
func (st *State) known() map[string]bool {
	known := setOf(st.Old)
	for _, w := range st.Waiting {
		known[w.ID] = true
	}
	return known
}

// refresh gives each waiting item its latest form: the item with its id or, if there is none, one with its alias.
func (st *State) refresh(items []Item) {
	if len(st.Waiting) == 0 {
		return
	}
	st.Waiting = slices.Clone(st.Waiting)
	unmatched := map[string]int{}
	for place, w := range st.Waiting {
		unmatched[w.ID] = place
	}
	for _, item := range items {
		if place, ok := unmatched[item.ID]; ok {
			st.Waiting[place].Item = item
			delete(unmatched, item.ID)
		}
	}
	if len(unmatched) == 0 {
		return
	}
	byAlias := map[string][]int{}
	for place, w := range st.Waiting {
		if _, ok := unmatched[w.ID]; ok && w.Alias != "" {
			byAlias[w.Alias] = append(byAlias[w.Alias], place)
		}
	}
	known := st.known()
	for _, item := range items {
		if places := byAlias[item.Alias]; len(places) > 0 && !known[item.ID] {
			st.Waiting[places[0]].Item = item
			byAlias[item.Alias] = places[1:]
		}
	}
}

// learnAliases notes the alias of each old item that has gained one, or whose title or time has changed.
func (st *State) learnAliases(items []Item, oldAliases map[string]bool) {
	old := sync.OnceValue(func() map[string]bool { return setOf(st.Old) })
	for _, item := range items {
		if item.Alias != "" && !oldAliases[item.Alias] && old()[item.ID] {
			st.Aliases = append(st.Aliases, item.Alias)
			oldAliases[item.Alias] = true
		}
	}
}

// forget drops the oldest of some ids or aliases until no more than most remain. It keeps those of the present items.
func forget(names []string, most int, present []Item) []string {
	excess := len(names) - most
	if excess <= 0 {
		return names
	}
	isPresent := make(map[string]bool, len(present))
	for _, item := range present {
		isPresent[item.ID], isPresent[item.Alias] = true, true
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if isPresent[name] || excess == 0 {
			return false
		}
		excess--
		return true
	})
}

// drop forgets the waiting items with these ids, which are news again should they come back. It changes no other State.
func (st *State) drop(ids map[string]bool) {
	if len(ids) > 0 {
		st.Waiting = slices.DeleteFunc(slices.Clone(st.Waiting), func(w waiting) bool { return ids[w.ID] })
	}
}

// retire makes old the waiting items for which done, which may alter them, reports true. It changes no other State.
func (st *State) retire(done func(place int, w *waiting) bool) (retired []Item) {
	line := st.Waiting
	st.Waiting = nil
	st.Old, st.Aliases = slices.Clone(st.Old), slices.Clone(st.Aliases)
	for place, w := range line {
		if !done(place, &w) {
			st.Waiting = append(st.Waiting, w)
			continue
		}
		retired = append(retired, w.Item)
		st.Old = append(st.Old, w.ID)
		if w.Alias != "" {
			st.Aliases = append(st.Aliases, w.Alias)
		}
	}
	return retired
}

// admit puts the items not seen before at the back of the line, and reports whether there were any. It changes no other State.
func (s *Source) admit(st *State, items []Item, now time.Time) (arrived bool) {
	if !st.Listed {
		st.recognise(items)
	}
	st.Longest = max(st.Longest, len(items))
	room := s.room(st.Listed)
	known, oldAliases := st.known(), setOf(st.Aliases)
	// In a calendar, two events that are both there are two, however alike.
	taken := map[string]bool{}
	for _, item := range items {
		taken[item.Alias] = taken[item.Alias] || known[item.ID] && !s.kind.archive
	}
	for _, item := range items {
		switch {
		case known[item.ID], oldAliases[item.Alias] && !taken[item.Alias]:
		case item.Stale || room == 0:
			st.Old = append(st.Old, item.ID)
		default:
			st.Waiting = append(st.Waiting, waiting{Item: item, Since: now.UTC()})
			arrived = true
			room--
		}
		known[item.ID] = true
	}
	st.Listed = true
	st.learnAliases(items, oldAliases)
	st.Old = forget(st.Old, st.Longest+maxDeparted, items)
	st.Aliases = forget(st.Aliases, st.Longest+maxDeparted, items)
	if arrived || st.Samples == nil {
		st.Samples = samplesOf(items[:min(len(items), maxSamples)])
	}
	return arrived
}

// room is how many of a look's items may be news. The rest are old.
func (s *Source) room(listed bool) int {
	switch {
	case listed:
	case s.Spec.FirstRun == manifest.Baseline:
		return 0
	case s.kind.archive || s.items != nil:
		return cmp.Or(s.Spec.Limit, firstLookItems)
	}
	return math.MaxInt
}

func samplesOf(items []Item) (samples []string) {
	for _, item := range items {
		samples = append(samples, digest(item.ID+item.Headline()))
	}
	return samples
}

// recognise finds out whether the first look at a new address shows the list that the old one did.
// If so, what is older than all that was seen of it is its archive. If not, ids that agree do so by chance.
func (st *State) recognise(items []Item) {
	if len(st.Old) == 0 {
		return
	}
	samples := setOf(st.Samples)
	if len(samples) > 0 && !slices.ContainsFunc(samplesOf(items), func(sample string) bool { return samples[sample] }) {
		st.Old, st.Samples = nil, nil
		return
	}
	known := st.known()
	var oldest time.Time
	for _, item := range items {
		if at := item.published(); known[item.ID] {
			st.Listed = true
			oldest = earlier(cmp.Or(oldest, at), cmp.Or(at, oldest))
		}
	}
	for i, item := range items {
		at := item.published()
		items[i].Stale = item.Stale || !at.IsZero() && at.Before(oldest)
	}
}

// expire makes old the items that have waited for longer than maxAge, which may be zero for no limit.
func (st *State) expire(maxAge time.Duration, now time.Time) []Item {
	return st.retire(func(_ int, w *waiting) bool { return maxAge > 0 && now.Sub(w.Since) > maxAge })
}

// next returns the first items of the line. A limit of zero is none.
func (st *State) next(limit int) []Item {
	items := make([]Item, min(cmp.Or(limit, math.MaxInt), len(st.Waiting)))
	for i := range items {
		items[i] = st.Waiting[i].Item
	}
	return items
}

// storable returns how many of the waiting items can be stored.
func (st *State) storable() int {
	size := 0
	for place, w := range st.Waiting {
		size += len(w.Data)
		if place == maxWaiting || size > maxWaitingBytes {
			return place
		}
	}
	return len(st.Waiting)
}
