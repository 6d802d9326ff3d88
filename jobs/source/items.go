package source

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source/calendar"
	"github.com/vigil/vigil/jobs/source/feed"
	"github.com/vigil/vigil/jobs/text/plain"
)

// Item is one thing in a list, as JSON.
type Item struct {
	ID   string          `json:"id"`
	Data json.RawMessage `json:"data"`
	// Alias is set if it has a title and a time. It is known by that too, whatever its ID becomes.
	Alias string `json:"alias,omitempty"`
	// Stale says that it is no news, even if this is the first look to reach back to it.
	Stale bool `json:"stale,omitempty"`

	// written is a feed's. It is lost on the way from a worker, and in storage.
	written feed.Written
}

// itemsOf returns a look with these items.
func itemsOf[T any](values []T, id func(T) string) (Look, error) {
	look := Look{Items: make([]Item, len(values))}
	for i, value := range values {
		data, err := plain.JSON(value)
		if err != nil {
			return Look{}, err
		}
		look.Items[i] = Item{ID: digest(id(value)), Data: data}
	}
	return look, nil
}

// prepareItems leaves in the look the items that count, each with its identity, and their values beside them.
func (a *Assessed) prepareItems(ctx context.Context, vars scope.Vars) error {
	var err error
	switch {
	case a.values.list.Exists():
		err = a.streamItems(ctx)
	case a.items != nil:
		err = a.extractItems(ctx, vars)
	default:
		a.Look.Items = slices.Clone(a.Look.Items) // The memo may hold the same ones.
		a.values.items, err = a.typed(a.Look.Items)
	}
	if err != nil {
		return err
	}
	if a.filter != nil || a.id != nil {
		if err := a.siftItems(ctx, vars); err != nil {
			return err
		}
	}
	if a.id == nil && a.items == nil {
		for i := range a.Look.Items {
			a.Look.Items[i].Alias = alias(a.values.items.Index(i).Interface())
		}
	}
	return nil
}

// extractItems takes the items out of the JSON. Their values are shared with it, and not decoded again.
func (a *Assessed) extractItems(ctx context.Context, vars scope.Vars) error {
	a.Look.Items = nil
	found, err := a.eval(ctx, "items", a.items, vars)
	if err != nil {
		return err
	}
	list := reflect.ValueOf(found)
	if list.Kind() != reflect.Slice {
		return message.Error("reading.notList", "expression", a.items)
	}
	items := make([]Item, list.Len())
	values := make([]any, list.Len())
	for i := range items {
		values[i] = list.Index(i).Interface()
		data, err := plain.JSON(values[i])
		if err == nil && !isParsedJSON(values[i]) {
			values[i], err = ParseJSON(string(data))
		}
		if err != nil {
			return message.Error("reading.inKey", "key", "items", "error", err)
		}
		items[i] = Item{ID: digest(string(data)), Data: data}
	}
	a.Look.Items, a.values.items = items, reflect.ValueOf(values)
	return nil
}

// siftItems applies filter and id.
func (a *Assessed) siftItems(ctx context.Context, vars scope.Vars) error {
	// One environment serves all the items. The item is its last member.
	environment := reflect.New(a.perItem)
	environment.Elem().Set(reflect.ValueOf(vars.With(a.perItem, a.self())))
	env, itemMember := environment.Interface(), environment.Elem().Field(a.perItem.NumField()-1)

	kept := a.Look.Items[:0]
	refused := map[string]bool{}
	for i, item := range a.Look.Items {
		if err := ctx.Err(); err != nil {
			return err
		}
		value, err := a.itemValue(i)
		if err != nil {
			return err
		}
		itemMember.Set(value)
		keep, err := a.passes(ctx, i+1, env)
		if err != nil {
			return err
		}
		item.ID, err = a.identify(ctx, item, i+1, env)
		switch {
		case !keep: // Such an item need have no id.
			refused[item.ID] = true
			a.Dropped = append(a.Dropped, item)
		case err != nil:
			return err
		default:
			if a.values.items.IsValid() {
				a.values.items.Index(len(kept)).Set(value)
			}
			kept = append(kept, item)
		}
	}
	for _, item := range kept {
		delete(refused, item.ID)
	}
	a.Look.Items = kept
	if a.values.items.IsValid() {
		a.values.items = a.values.items.Slice(0, len(kept))
	}
	a.state.drop(refused)
	return nil
}

// itemValue returns the value of the look's item at a place, and decodes it if it was not kept.
func (a *Assessed) itemValue(place int) (reflect.Value, error) {
	if a.values.items.IsValid() {
		return a.values.items.Index(place), nil
	}
	values, err := a.typed(a.Look.Items[place : place+1])
	return values.Index(0), err
}

func (a *Assessed) passes(ctx context.Context, place int, env any) (bool, error) {
	if a.filter == nil {
		return true, nil
	}
	keep, err := a.filter.Noting(a.gaps).BoolContext(ctx, env)
	if err != nil {
		return false, message.Error("reading.atItem", "key", "filter", "place", place, "error", err)
	}
	return keep, nil
}

func (a *Assessed) identify(ctx context.Context, item Item, place int, env any) (string, error) {
	if a.id == nil {
		return item.ID, nil
	}
	value, err := a.id.EvalContext(ctx, env)
	var id string
	switch {
	case err != nil:
	case value == nil:
		return "", message.Error("reading.noID", "place", place, "expression", a.id)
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

// alias returns an Item.Alias: a digest of the title and time, a dot, and a digest of the text.
// Mail has none: two messages with one subject may be sent in one second.
func alias(value any) string {
	var title, text string
	var at time.Time
	switch v := value.(type) {
	case feed.Item:
		title, at, text = v.Title, v.Time, v.Summary
	case calendar.Event:
		title, at = v.Title, v.Start
	}
	if title == "" || at.IsZero() {
		return ""
	}
	return digest(title+"\x00"+strconv.FormatInt(at.Unix(), 10)) + "." + digest(text)
}

// titleAndTime returns the first part of the item's alias.
func (i Item) titleAndTime() string {
	first, _, _ := strings.Cut(i.Alias, ".")
	return first
}

// published returns the item's member `time`, or zero.
func (i Item) published() time.Time { return gjson.GetBytes(i.Data, "time").Time() }

// title returns the item's member `title`, or "".
func (i Item) title() string { return gjson.GetBytes(i.Data, "title").Str }

// beyondAlias returns what an item says beyond its alias, its id and its link.
func beyondAlias(value any, data []byte) []byte {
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
