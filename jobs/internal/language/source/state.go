package source

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
)

const (
	// maxWaiting is how many new items are stored. Further ones are taken in as room is made, if the source still has them.
	maxWaiting = 1000
	// maxDeparted is how many handled items are remembered after they have left the source.
	maxDeparted = 5000
	// MaxStumbles is how often the model may fail on an item before it is set aside.
	MaxStumbles = 3
)

// State is what a source remembers between runs. It is stored as JSON.
type State struct {
	// Signature is that of the keys under which the rest was seen.
	Signature string `json:"signature"`
	// Compare is the expression by which Compared, a digest of the latest look, was taken.
	Compare  string `json:"compare,omitempty"`
	Compared string `json:"compared,omitempty"`
	Changed  bool   `json:"changed,omitempty"`
	Previous *Look  `json:"previous,omitempty"`
	Memo     memo   `json:"memo,omitzero"`

	// Listed says that the first look at the items has been taken.
	Listed  bool      `json:"listed,omitempty"`
	Waiting []waiting `json:"waiting,omitempty"`
	// Old holds the ids of the items that are not news, oldest first.
	Old []string `json:"old,omitempty"`
}

type waiting struct {
	Item
	Since    time.Time `json:"since"`
	Stumbles int       `json:"stumbles,omitempty"`
}

// UnmarshalJSON undoes the escaping of <, > and & that json.Marshal adds to stored
// items, so that they compare equal to a fresh look's and stay readable.
func (st *State) UnmarshalJSON(data []byte) error {
	type plain State
	unescape := strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
	return json.Unmarshal([]byte(unescape.Replace(string(data))), (*plain)(st))
}

// known returns the ids of all items seen.
func (st *State) known() map[string]bool {
	known := make(map[string]bool, len(st.Old)+len(st.Waiting))
	for _, id := range st.Old {
		known[id] = true
	}
	for _, w := range st.Waiting {
		known[w.ID] = true
	}
	return known
}

// admit puts the items not seen before at the back of the line. After a failed look it only ages the line.
func (st *State) admit(items []Item, ok bool, spec manifest.Source, now time.Time) {
	present := make(map[string]Item, len(items))
	for _, item := range items {
		present[item.ID] = item
	}
	st.retire(func(_ int, w *waiting) bool {
		if latest, ok := present[w.ID]; ok {
			w.Item = latest
		}
		return spec.MaxAge > 0 && now.Sub(w.Since) > spec.MaxAge.Std()
	})
	if !ok {
		return
	}
	room, known := maxWaiting, st.known()
	if !st.Listed {
		if room = min(spec.Limit, maxWaiting); spec.FirstRun == manifest.Baseline {
			room = 0
		}
	}
	for _, item := range items {
		switch {
		case known[item.ID]:
		case item.stale:
			st.Old = append(st.Old, item.ID)
		case len(st.Waiting) < room:
			st.Waiting = append(st.Waiting, waiting{Item: item, Since: now.UTC()})
		case !st.Listed:
			st.Old = append(st.Old, item.ID)
		}
		known[item.ID] = true
	}
	st.Listed = true

	excess := len(st.Old) - len(present) - maxDeparted
	st.Old = slices.DeleteFunc(st.Old, func(id string) bool {
		if _, ok := present[id]; ok {
			return false
		}
		excess--
		return excess >= 0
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
	st.Waiting, st.Old = nil, slices.Clone(st.Old)
	for place, w := range line {
		if done(place, &w) {
			st.Old, retired = append(st.Old, w.ID), append(retired, w.Item)
		} else {
			st.Waiting = append(st.Waiting, w)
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
func (r *Reading) Unhandled() State { return r.state }

// Handled returns the state after a run that passed `when` and finished.
func (r *Reading) Handled() State {
	state := r.state
	state.retire(func(place int, _ *waiting) bool { return place < r.shown })
	if r.counts {
		state.Changed, state.Previous = false, r.keepsake()
	}
	return state
}

// Stumbled returns the state after the model failed on what it was shown, and the items that this sets aside.
func (r *Reading) Stumbled() (State, []Item) {
	state := r.state
	aside := state.retire(func(place int, w *waiting) bool {
		if place < r.shown && r.Spec.Show != manifest.ShowNone {
			w.Stumbles++
		}
		return w.Stumbles >= MaxStumbles
	})
	return state, aside
}
