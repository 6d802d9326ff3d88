package source

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
)

const (
	// maxWaiting is how many new items are stored. Further ones are taken in as room is made, if the source still has them.
	maxWaiting = 1000
	// maxDeparted is how many handled items are remembered after they have left the source.
	maxDeparted = 5000
	// MaxRejections is how often the model may fail on an item before it is set aside.
	MaxRejections = 3
)

// State is what a source remembers between runs. It is stored as JSON.
type State struct {
	// Format tells a state that the first release wrote, which has none. See upgrade.go.
	Format int `json:"format,omitempty"`
	// Signature is that of the keys under which the rest was seen.
	Signature string `json:"signature"`
	// Compare is the expression by which Compared, a digest of the latest look, was taken.
	Compare  string `json:"compare,omitempty"`
	Compared string `json:"compared,omitempty"`
	Changed  bool   `json:"changed,omitempty"`
	Previous *Look  `json:"previous,omitempty"`
	// Seen is set while a model has been shown only part of a change. It holds the lines of the earlier text, with that part applied.
	Seen    *[]string `json:"seen,omitempty"`
	Memo    memo      `json:"memo,omitzero"`
	Backoff backoff   `json:"backoff,omitzero"`

	// Listed says that the first look at the items has been taken.
	Listed  bool      `json:"listed,omitempty"`
	Waiting []waiting `json:"waiting,omitempty"`
	// Old holds the ids of the items that are not news, oldest first.
	Old []string `json:"old,omitempty"`
	// Aliases holds the aliases of those items, oldest first.
	Aliases []string `json:"aliases,omitempty"`
	// Longest is the most items that one look has had. That many are remembered,
	// and maxDeparted more, so that an empty or short answer forgets nothing.
	Longest int `json:"longest,omitempty"`
}

type waiting struct {
	Item
	Since      time.Time `json:"since"`
	Rejections int       `json:"stumbles,omitempty"`
}

// UnmarshalJSON undoes the escaping of <, > and & that json.Marshal adds to stored
// items, so that they compare equal to a fresh look's and stay readable.
func (st *State) UnmarshalJSON(data []byte) error {
	type plain State
	unescape := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
	return json.Unmarshal([]byte(unescape.Replace(string(data))), (*plain)(st))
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

// admit puts the items not seen before at the back of the line, and reports whether
// there were any. After a failed look it only ages the line. It changes no other State.
func (st *State) admit(items []Item, ok bool, spec manifest.Source, now time.Time) (arrived bool) {
	st.refresh(items)
	st.retire(func(_ int, w *waiting) bool { return spec.MaxAge > 0 && now.Sub(w.Since) > spec.MaxAge.Std() })
	if !ok {
		return false
	}
	if st.isFormer() {
		st.Longest = len(st.Old) - maxDeparted
	}
	st.Longest = max(st.Longest, len(items))

	room := st.room(spec)
	known, oldAliases := st.known(), setOf(st.Aliases)
	for _, item := range items {
		switch {
		case known[item.ID], oldAliases[item.Alias]:
		case item.stale:
			st.Old = append(st.Old, item.ID)
		case len(st.Waiting) < room:
			st.Waiting = append(st.Waiting, waiting{Item: item, Since: now.UTC()})
			arrived = true
		case !st.Listed:
			st.Old = append(st.Old, item.ID)
		}
		known[item.ID] = true
	}
	st.Listed = true
	st.learnAliases(items, oldAliases)

	most := st.Longest + maxDeparted
	st.Old = forget(st.Old, most, items)
	st.Aliases = forget(st.Aliases, most, items)
	return arrived
}

// room is how many items may wait. At the first look, those past it are old.
func (st *State) room(spec manifest.Source) int {
	switch {
	case st.Listed:
		return maxWaiting
	case spec.FirstRun == manifest.Baseline:
		return 0
	}
	return min(spec.Limit, maxWaiting)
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

func (st *State) next(limit int) []Item {
	items := make([]Item, min(limit, len(st.Waiting)))
	for i := range items {
		items[i] = st.Waiting[i].Item
	}
	return items
}

// Unhandled returns the state after a run that handled nothing: the news stays news.
func (r *Assessed) Unhandled() State { return r.state }

// Handled returns the state after a run that passed `when` and finished. What did not fit in its prompt stays news.
func (r *Assessed) Handled() State {
	state := r.state
	state.retire(func(place int, _ *waiting) bool { return place < r.shown })
	if !r.compared {
		return state
	}
	state.Changed, state.Seen = false, nil
	state.Previous = r.asPrevious()
	// With `compare`, the change is that of its value, and the lines are only an aid.
	if r.compare == nil && r.diff != nil && r.diff.differing(r.diff.end) > 0 {
		state.Changed, state.Seen = true, new(append([]string{}, r.diff.seen()...))
	}
	return state
}

// Rejected returns the state after the model failed on what it was shown, and the items that this sets aside.
func (r *Assessed) Rejected() (State, []Item) {
	state := r.state
	aside := state.retire(func(place int, w *waiting) bool {
		if place < r.shown && r.Spec.Show != manifest.ShowNone {
			w.Rejections++
		}
		return w.Rejections >= MaxRejections
	})
	return state, aside
}
