package source

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source/feed"
)

// This file keeps an upgrade from being news. The first release read pages, feeds,
// calendars, mail and long integers differently, and stored only digests of what it
// read. Its state is brought up to date by the first good look.

// stateFormat is State.Format as it is written now. The first release wrote none.
const stateFormat = 1

// isFormer reports whether the state is as the first release left it.
func (st *State) isFormer() bool { return st.Signature != "" && st.Format < stateFormat }

// formerlyHadText reports whether the first release's latest look is known to have had text.
func (r request) formerlyHadText() bool {
	if r.spec.Compare != "" || r.spec.Items != "" {
		return false
	}
	blank, _ := digestOf([]any{http.StatusOK, "", nil}) // These always encode.
	return r.state.isFormer() && r.state.Compared != "" && r.state.Compared != blank
}

// isReread reports whether the stored digest may differ from this look's only because
// the look is read differently now. Where it cannot, a difference is a real change.
func (r *Assessed) isReread() bool {
	if !r.state.isFormer() || r.Err != nil {
		return false
	}
	if r.compare != nil && !r.comparesAny(textField, jsonField, "items") {
		return false
	}
	if r.Look.Reread || r.comparesWhole() || r.listed() && r.items == nil {
		return true
	}
	_, rounded := roundLongIntegers(r.values.json)
	return rounded && (r.compare != nil || r.listed())
}

// carryOverItems marks as stale the items that the first release knew under another
// id, and those that were there for it to see but that it could not read.
func (r *Assessed) carryOverItems(ctx context.Context, vars scope.Vars) {
	if !r.state.Listed {
		return
	}
	known := r.state.known()
	self := r.self()
	var anyKnown bool
	for i, item := range r.Look.Items {
		formerID, seen := r.formerID(ctx, i, self, vars)
		r.Look.Items[i].stale = item.stale || !seen || known[formerID]
		r.Look.Items[i].former = nil
		anyKnown = anyKnown || known[formerID] || known[item.ID]
	}
	if anyKnown || len(known) == 0 || len(r.Look.Items) < 2 {
		return
	}
	// No id is known, so the feed makes new ones at each read. The first release
	// stored no titles, which leaves the items' times to say what is old.
	for i, item := range r.Look.Items {
		entry, ok := r.values.items.Index(i).Interface().(feed.Item)
		if ok && item.Alias != "" && (vars.Job.SinceLastPost == scope.Never || vars.Now.Sub(entry.Time) >= vars.Job.SinceLastPost) {
			r.Look.Items[i].stale = true
		}
	}
}

// formerID returns the id that the first release gave an item, or false if it did not see the item.
func (r *Assessed) formerID(ctx context.Context, i int, self any, vars scope.Vars) (id string, seen bool) {
	item := r.Look.Items[i]
	var former Item
	var value any
	switch {
	case r.items != nil:
		var rounded bool
		value, rounded = roundLongIntegers(r.values.items.Index(i).Interface())
		if !rounded {
			return item.ID, true
		}
		former.ID, _ = digestOf(value) // It has been encoded before.
	case item.former == nil:
		return item.ID, true
	case item.former.ID == "":
		return "", false
	default:
		former = *item.former
		values, _ := r.typed([]Item{former}) // It was encoded from that type.
		value = values.Index(0).Interface()
	}
	id, _ = r.identify(ctx, former, i+1, vars.With(r.perItem, self, value)) // Without an id it was not known.
	return id, true
}

// roundLongIntegers returns parsed JSON as the first release held it, with a float for each
// integer that is too long for an int. It reports whether there was one, and copies only then.
func roundLongIntegers(value any) (any, bool) {
	switch v := value.(type) {
	case string:
		if !isLongInteger(v) {
			return value, false
		}
		number, err := strconv.ParseFloat(v, 64)
		return number, err == nil
	case []any:
		var rounded []any
		for i, member := range v {
			if member, changed := roundLongIntegers(member); changed {
				if rounded == nil {
					rounded = slices.Clone(v)
				}
				rounded[i] = member
			}
		}
		if rounded != nil {
			return rounded, true
		}
	case map[string]any:
		var rounded map[string]any
		for key, member := range v {
			if member, changed := roundLongIntegers(member); changed {
				if rounded == nil {
					rounded = maps.Clone(v)
				}
				rounded[key] = member
			}
		}
		if rounded != nil {
			return rounded, true
		}
	}
	return value, false
}

func isLongInteger(text string) bool {
	const shortest = len("9223372036854775808")
	if len(text) < shortest || strings.Trim(strings.TrimPrefix(text, "-"), "0123456789") != "" {
		return false
	}
	_, err := strconv.ParseInt(text, 10, 64)
	return err != nil
}
