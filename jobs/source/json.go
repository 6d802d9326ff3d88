package source

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vigil/vigil/jobs/message"
)

// maxDepth is how deeply JSON may nest. Each level reads its text once more.
const maxDepth = 200

// parse returns a look's JSON as values, if the kind has any.
func (s *Source) parse(look Look) (any, error) {
	switch {
	case !s.has(jsonField):
		return nil, nil //nolint:nilnil // No JSON is nil in a condition.
	case look.JSON != nil:
		return ParseJSON(string(look.JSON))
	}
	return ParseJSON(look.Text)
}

// ParseJSON decodes JSON for conditions. Integers keep every digit: they become
// ints or, if they are too long for that, numerals, which conditions compare as numbers.
func ParseJSON(text string) (any, error) {
	if err := checkJSON(text); err != nil {
		return nil, err
	}
	value, err := fromJSON(gjson.Parse(strings.ToValidUTF8(text, "\uFFFD")), 0)
	if err != nil {
		return nil, err
	}
	return value, nil
}

func checkJSON(text string) error {
	if json.Valid([]byte(text)) {
		return nil
	}
	if err := json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage)); err != nil {
		return err
	}
	return message.Error("reading.trailingText")
}

// fromJSON builds values whose keys and strings share the text's memory, where encoding/json would copy each.
func fromJSON(value gjson.Result, depth int) (any, error) {
	var err error
	switch {
	case value.Type == gjson.Number:
		return fromNumber(value.Raw), nil
	case value.Type != gjson.JSON:
		return value.Value(), nil
	case depth == maxDepth:
		return nil, message.Error("reading.tooDeep", "most", maxDepth)
	case value.IsArray():
		list := []any{}
		value.ForEach(func(_, member gjson.Result) bool {
			list = append(list, nil)
			list[len(list)-1], err = fromJSON(member, depth+1)
			return err == nil
		})
		return list, err
	}
	object := map[string]any{}
	value.ForEach(func(key, member gjson.Result) bool {
		object[key.Str], err = fromJSON(member, depth+1)
		return err == nil
	})
	return object, err
}

func fromNumber(text string) any {
	if strings.ContainsAny(text, ".eE") {
		number, _ := strconv.ParseFloat(text, 64) // Past the range of a float it is infinite.
		return number
	}
	if whole, err := strconv.Atoi(text); err == nil {
		return whole
	}
	return text
}

// isParsedJSON reports whether ParseJSON would give the same value back from its encoding.
func isParsedJSON(value any) bool {
	switch v := value.(type) {
	case nil, bool, int, string:
		return true
	case float64:
		return v != math.Trunc(v)
	case []any:
		return !slices.ContainsFunc(v, func(member any) bool { return !isParsedJSON(member) })
	case map[string]any:
		for _, member := range v {
			if !isParsedJSON(member) {
				return false
			}
		}
		return true
	}
	return false
}
