package cond

import (
	"reflect"
	"slices"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/vigil/vigil/jobs/message"
)

// flatten appends to flat the values, and the items of those that are lists, at any depth.
func flatten(flat []any, values ...any) []any {
	for _, value := range values {
		if kindOf(reflect.TypeOf(value)) != listKind {
			flat = append(flat, value)
			continue
		}
		for _, item := range reflect.Indirect(reflect.ValueOf(value)).Seq2() {
			flat = flatten(flat, item.Interface())
		}
	}
	return flat
}

// asNumbers reports false unless every value is a number or a numeral.
func asNumbers(values []any) ([]number, bool) {
	numbers := make([]number, len(values))
	for i, value := range values {
		n, ok := asNumber(value)
		if !ok {
			return nil, false
		}
		numbers[i] = n
	}
	return numbers, true
}

// aggregate is expr's min, max, mean or median, which also takes numerals, and passes over "NaN".
// min and max take versions too.
func aggregate(name string, args []any) (any, error) {
	original := builtin.Builtins[builtin.Index[name]].Func
	values := flatten(nil, args...)
	if name == "min" || name == "max" {
		if releases, ok := asReleases(values); ok {
			return values[extreme(releases, name == "max")], nil
		}
	}
	if !slices.ContainsFunc(values, isString) {
		return original(args...)
	}
	numbers, ok := asNumbers(values)
	numbers = slices.DeleteFunc(numbers, number.isNaN)
	switch {
	case !ok:
		return original(args...)
	case len(numbers) == 0:
		return notANumber, nil
	case name == "min":
		return keepingDigits(slices.MinFunc(numbers, number.compare).value), nil
	case name == "max":
		return keepingDigits(slices.MaxFunc(numbers, number.compare).value), nil
	}
	for i, n := range numbers {
		values[i] = n.nearest
	}
	return original(values[:len(numbers)])
}

// extreme returns the place of the latest release, or of the earliest.
func extreme(releases []release, latest bool) int {
	best := 0
	for i, r := range releases {
		if order := r.compare(releases[best]); order != 0 && order > 0 == latest {
			best = i
		}
	}
	return best
}

// sortItems is expr's sort.
func sortItems(work *meter, list any, order []any) ([]any, error) {
	items := []any{}
	if kindOf(reflect.TypeOf(list)) == listKind {
		for _, item := range reflect.Indirect(reflect.ValueOf(list)).Seq2() {
			items = append(items, item.Interface())
		}
	}
	return sortByKeys(work, items, items, order)
}

// sortPairs is expr's sortBy, given a list of [item, key].
func sortPairs(work *meter, list any, order []any) ([]any, error) {
	var items, keys []any
	pairs, _ := list.([]any)
	for _, pair := range pairs {
		both, _ := pair.([]any)
		items = append(items, both[0])
		keys = append(keys, both[1])
	}
	return sortByKeys(work, items, keys, order)
}

// sortByKeys sorts as numbers only if every key is one, since numerals among
// other strings would have no consistent order. "NaN" comes last in either
// direction. The order may be left out.
func sortByKeys(work *meter, items, keys, order []any) ([]any, error) {
	direction := 1
	switch {
	case len(order) == 0 || order[0] == "asc":
	case order[0] == "desc":
		direction = -1
	default:
		return nil, message.Error("expression.sortOrder")
	}
	numbers, numeric := asNumbers(keys)
	releases, versioned := asReleases(keys)
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(i, j int) int {
		order := 0
		switch {
		case work.charge(0) != nil: // What is left of a stopped sort finds all in place.
		case versioned:
			order = releases[i].compare(releases[j])
		case numeric && numbers[i].isNaN() != numbers[j].isNaN():
			return numbers[j].compare(numbers[i]) // To compare, NaN is the least.
		case numeric:
			order = numbers[i].compare(numbers[j])
		case runtime.Less(keys[i], keys[j]):
			order = -1
		case runtime.Less(keys[j], keys[i]):
			order = 1
		}
		if order == 0 {
			return i - j
		}
		return order * direction
	})
	sorted := make([]any, len(items))
	for i, place := range places {
		sorted[i] = items[place]
	}
	return sorted, work.charge(0)
}
