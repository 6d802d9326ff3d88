package source

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source/calendar"
	"github.com/vigil/vigil/jobs/source/feed"
)

// Item is one thing in a list, as JSON.
type Item struct {
	ID   string          `json:"id"`
	Data json.RawMessage `json:"data"`
	// Alias is a digest of its title and time, if it has both. It is known by that too, whatever its ID becomes.
	Alias string `json:"alias,omitempty"`

	// stale says that it is no news, even if this is the first look to reach back to it.
	stale bool
	// former is the item as the first release read it. It is set only at the look that follows an upgrade.
	former *Item
}

// itemsOf returns a look with these items.
func itemsOf[T any](values []T, id func(T) string) (Look, error) {
	look := Look{Items: make([]Item, len(values))}
	for i, value := range values {
		data, err := encode(value)
		if err != nil {
			return Look{}, err
		}
		look.Items[i] = Item{ID: digest(id(value)), Data: data}
	}
	return look, nil
}

// prepareItems leaves in the look the items that count, each with its identity, and their values beside them.
func (r *Assessed) prepareItems(ctx context.Context, vars scope.Vars) error {
	var err error
	switch {
	case r.values.list.Exists():
		err = r.streamItems(ctx)
	case r.items != nil:
		err = r.extractItems(ctx, vars)
	default:
		r.Look.Items = slices.Clone(r.Look.Items) // The memo may hold the same ones.
		r.values.items, err = r.typed(r.Look.Items)
	}
	if err != nil {
		return err
	}
	if r.filter != nil || r.id != nil {
		if err := r.siftItems(ctx, vars); err != nil {
			return err
		}
	}
	if r.id == nil && r.items == nil {
		for i := range r.Look.Items {
			r.Look.Items[i].Alias = alias(r.values.items.Index(i).Interface())
		}
	}
	if r.state.isFormer() {
		r.carryOverItems(ctx, vars)
	}
	return nil
}

// extractItems takes the items out of the JSON. Their values are shared with it, and not decoded again.
func (r *Assessed) extractItems(ctx context.Context, vars scope.Vars) error {
	r.Look.Items = nil
	found, err := r.eval(ctx, "items", r.items, vars)
	if err != nil {
		return err
	}
	list := reflect.ValueOf(found)
	if list.Kind() != reflect.Slice {
		return message.Error("reading.notList", "expression", r.items)
	}
	items := make([]Item, list.Len())
	values := make([]any, list.Len())
	for i := range items {
		values[i] = list.Index(i).Interface()
		data, err := encode(values[i])
		if err == nil && !isParsedJSON(values[i]) {
			values[i], err = ParseJSON(string(data))
		}
		if err != nil {
			return message.Error("reading.inKey", "key", "items", "error", err)
		}
		items[i] = Item{ID: digest(string(data)), Data: data}
	}
	r.Look.Items, r.values.items = items, reflect.ValueOf(values)
	return nil
}

// siftItems applies filter and id.
func (r *Assessed) siftItems(ctx context.Context, vars scope.Vars) error {
	// One environment serves all the items. The item is its last member.
	environment := reflect.New(r.perItem)
	environment.Elem().Set(reflect.ValueOf(vars.With(r.perItem, r.self())))
	env, itemMember := environment.Interface(), environment.Elem().Field(r.perItem.NumField()-1)

	kept := r.Look.Items[:0]
	refused := map[string]bool{}
	for i, item := range r.Look.Items {
		if err := ctx.Err(); err != nil {
			return err
		}
		value, err := r.itemValue(i)
		if err != nil {
			return err
		}
		itemMember.Set(value)
		keep, err := r.passes(ctx, i+1, env)
		if err != nil {
			return err
		}
		item.ID, err = r.identify(ctx, item, i+1, env)
		switch {
		case !keep: // Such an item need have no id.
			refused[item.ID] = true
		case err != nil:
			return err
		default:
			if r.values.items.IsValid() {
				r.values.items.Index(len(kept)).Set(value)
			}
			kept = append(kept, item)
		}
	}
	for _, item := range kept {
		delete(refused, item.ID)
	}
	r.Look.Items = kept
	if r.values.items.IsValid() {
		r.values.items = r.values.items.Slice(0, len(kept))
	}
	r.state.drop(refused)
	return nil
}

// itemValue returns the value of the look's item at a place, and decodes it if it was not kept.
func (r *Assessed) itemValue(place int) (reflect.Value, error) {
	if r.values.items.IsValid() {
		return r.values.items.Index(place), nil
	}
	values, err := r.typed(r.Look.Items[place : place+1])
	return values.Index(0), err
}

func (r *Assessed) passes(ctx context.Context, place int, env any) (bool, error) {
	if r.filter == nil {
		return true, nil
	}
	keep, err := r.filter.BoolContext(ctx, env)
	if err != nil {
		return false, message.Error("reading.atItem", "key", "filter", "place", place, "error", err)
	}
	return keep, nil
}

func (r *Assessed) identify(ctx context.Context, item Item, place int, env any) (string, error) {
	if r.id == nil {
		return item.ID, nil
	}
	value, err := r.id.EvalContext(ctx, env)
	var id string
	switch {
	case err != nil:
	case value == nil:
		return "", message.Error("reading.noID", "place", place, "expression", r.id)
	case value == "": // All items without one would pass for the same.
		return item.ID, nil
	default:
		id, err = digestOf(value)
	}
	if err != nil {
		return "", message.Error("reading.atItem", "key", "id", "place", place, "error", err)
	}
	return id, nil
}

// alias returns an Item.Alias. Mail has none: two messages with one subject may be sent in one second.
func alias(value any) string {
	var title string
	var at time.Time
	switch v := value.(type) {
	case feed.Item:
		title, at = v.Title, v.Time
	case calendar.Event:
		title, at = v.Title, v.Start
	}
	if title == "" || at.IsZero() {
		return ""
	}
	return digest(title + "\x00" + strconv.FormatInt(at.Unix(), 10))
}

// gist returns what an item says beyond its alias, its id and its link.
func gist(value any, data []byte) []byte {
	if item, ok := value.(feed.Item); ok {
		return []byte(item.Summary)
	}
	return data
}

// without returns the items that are not among the others.
func without(items, others []Item) []Item {
	ids := make(map[string]bool, len(others))
	for _, item := range others {
		ids[item.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return ids[item.ID] })
}
