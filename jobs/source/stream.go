package source

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

// Decoded JSON takes ten times the memory of its text. Where a job reads nothing of
// it but its new items, they are decoded one at a time, and the whole never is.

// plainPath matches an expression that only names a place in a source's JSON, such as "api.json.data.rows".
var plainPath = regexp.MustCompile(`^\w+\.json((?:\.\w+)*)$`)

// canStream reports whether `items` is a plain path, and nothing else reads the JSON or all the items.
func (s *Source) canStream(jobUses func(path string) bool) bool {
	for _, path := range []string{s.Name + ".json", s.Name + ".items"} {
		if jobUses(path) || anyUses(path, s.compare, s.id, s.filter) {
			return false
		}
	}
	return s.items != nil && strings.HasPrefix(s.Spec.Items, s.Name+".") && plainPath.MatchString(s.Spec.Items)
}

// findList returns the list at the path of `items`. It reports false if the look has to be
// decoded whole, as it has when there is no such list and the expression must say why.
func (a *Assessed) findList() (gjson.Result, bool) {
	if !a.needs.stream || a.Err != nil || a.Look.JSON != nil || checkJSON(a.Look.Text) != nil {
		return gjson.Result{}, false
	}
	found := gjson.Parse(strings.ToValidUTF8(a.Look.Text, "\uFFFD"))
	keys := strings.Split(plainPath.FindStringSubmatch(a.Spec.Items)[1], ".")
	for _, key := range slices.Delete(keys, 0, 1) {
		if !found.IsObject() {
			return gjson.Result{}, false
		}
		found = found.Get(key)
	}
	return found, found.IsArray()
}

// streamItems is extractItems for a list from findList. It keeps no item's value.
func (a *Assessed) streamItems(ctx context.Context) error {
	a.Look.Items = make([]Item, 0, a.values.list.Get("#").Int())
	for _, member := range a.values.list.ForEach {
		if err := ctx.Err(); err != nil {
			return err
		}
		var data []byte
		value, err := fromJSON(member, 1)
		if err == nil {
			data, err = plain.JSON(value)
		}
		if err != nil {
			return message.Error("reading.inKey", "key", "items", "error", err)
		}
		a.Look.Items = append(a.Look.Items, Item{ID: digest(string(data)), Data: data})
	}
	return nil
}
