package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/source/change"
	"github.com/vigil/vigil/jobs/text/plain"
)

// Given turns the values that a test case gives for the source into a look. The keys are the source's own fields, and `error`.
// A status or an exit code that would fail a real look gives this one an Error too.
func (s *Source) Given(values map[string]any) (Look, error) {
	allowed := []string{"error"}
	for _, f := range s.kind.fields {
		allowed = append(allowed, f.Name)
	}
	if s.kind.item != nil && s.items == nil {
		allowed = append(allowed, "items")
	}
	if !s.listed() {
		allowed = append(allowed, "added", "removed")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(allowed, key) {
			return Look{}, fmt.Errorf("a source of kind %q gives no %q: use %s, or a table previous for the look before", s.Spec.Kind, key, strings.Join(allowed, ", "))
		}
	}
	var given struct {
		Look
		Items   []json.RawMessage `json:"items"`
		Elapsed string            `json:"elapsed"`
		Added   string            `json:"added"`
		Removed string            `json:"removed"`
	}
	c, _ := s.config.(httpConfig)
	expected := c.ExpectStatus
	if s.has(statusField) && values["error"] == nil {
		given.Status = slices.Concat(expected, statuses{http.StatusOK})[0]
	}
	data, err := plain.JSON(values)
	if err != nil {
		return Look{}, err
	}
	if err := decodeStrictly(data, &given); err != nil {
		return Look{}, err
	}
	look := given.Look
	look.Elapsed, err = time.ParseDuration(cmp.Or(given.Elapsed, "0"))
	if err != nil {
		return Look{}, fmt.Errorf(`elapsed cannot be %q: write a duration such as "1.5s"`, given.Elapsed)
	}
	if given.Added != "" || given.Removed != "" {
		look.givenChange = new(change.Between(change.Version{Text: given.Removed}, change.Version{Text: given.Added}, change.Noise{}))
	}
	look.Headers = map[string]string{}
	for name, value := range given.Headers {
		look.Headers[strings.ToLower(name)] = value
	}
	if look.Status != 0 && !expected.include(look.Status) {
		look.Error = cmp.Or(look.Error, fmt.Sprintf("status %d", look.Status))
	}
	if look.ExitCode != 0 {
		look.Error = cmp.Or(look.Error, fmt.Sprintf("exit status %d", look.ExitCode))
	}
	if look.Error != "" {
		look = look.Failing(errors.New(look.Error))
	}
	if look.Text == "" {
		look.Text = string(look.JSON)
	}
	if s.kind.itemsOf != nil && given.Items == nil {
		look.Items = s.kind.itemsOf(look.Text)
	}
	for i, raw := range given.Items {
		item := reflect.New(s.kind.item).Interface()
		if err := decodeStrictly(raw, item); err != nil {
			return Look{}, fmt.Errorf("item %d: %w: %s", i+1, err, s.itemShape())
		}
		data, err := plain.JSON(item)
		if err != nil {
			return Look{}, err
		}
		look.Items = append(look.Items, Item{ID: digest(string(data)), Data: data})
	}
	return look, nil
}

func (s *Source) itemShape() string {
	if s.kind.item.Kind() == reflect.String {
		return "an item is a text"
	}
	return "an item has " + strings.Join(memberNames(s.kind.item), ", ")
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", cmp.Or(strings.TrimPrefix(wrong.Field, "Look."), "it"), wrong.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
