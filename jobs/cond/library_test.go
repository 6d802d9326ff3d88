package cond

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

var update = flag.Bool("update", false, "rewrite the list of functions in the docs")

// commonFunctions are those of expr's own that the docs list.
var commonFunctions = []Function{
	{"len", "len(value)", "the number of items or characters", `len(["a", "b"])`, "2"},
	{"any", "any(list, test)", "whether an item passes; also `all` and `none`", `any([1, 5], # > 3)`, "true"},
	{"filter", "filter(list, test)", "the items that pass; `count` counts them, and `find` gives the first", `filter([1, 5, 7], # > 3)`, "5, 7"},
	{"map", "map(list, value)", "a value for each item", `map([{n: 1}, {n: 2}], .n)`, "1, 2"},
	{"sortBy", "sortBy(list, key, order?)", "the items in order; also `sort`", `sortBy([1, 3, 2], #, "desc")`, "3, 2, 1"},
	{"take", "take(list, n)", "the first items; also `first` and `last`", `take([7, 8, 9], 2)`, "7, 8"},
	{"uniq", "uniq(list)", "the items without repeats", `uniq([1, 1, 2])`, "1, 2"},
	{"sum", "sum(list)", "the total; also `min`, `max`, `mean` and `median`", `sum(["1.5", 2])`, "3.5"},
	{"round", "round(n)", "the nearest whole number; also `floor`, `ceil` and `abs`", `round(2.6)`, "3"},
	{"join", "join(list, separator)", "texts as one", `join(["a", "b"], " / ")`, "a / b"},
	{"split", "split(text, separator)", "a text in parts", `split("9 of 10", " of ")[0]`, "9"},
	{"replace", "replace(text, old, new)", "a text with each `old` replaced", `replace("1.299", ".", "")`, "1299"},
	{"lower", "lower(text)", "a text in lower case; also `upper` and `trim`", `lower("Sold Out")`, "sold out"},
	{"string", "string(value)", "a value as text", `"No. " + string(7)`, "No. 7"},
	{"fromJSON", "fromJSON(text)", "the value in a text of JSON", `fromJSON('{"a": 1}').a`, "1"},
}

func TestTheDocsListEachFunctionWithATrueExample(t *testing.T) {
	const path, header = "../../docs/conditions.md", "| Function | Gives | Example | Result |\n|---|---|---|---|\n"
	table := header
	for _, f := range append(Functions(), commonFunctions...) {
		assert.Equal(t, f.Example, evaluate(t, f.Example, object()), f.Result)
		assert.Contains(t, f.Example, f.Name+"(")
		assert.Contains(t, f.Signature, f.Name+"(")
		table += fmt.Sprintf("| `%s` | %s | `%s` | `%s` |\n", f.Signature, f.Summary, f.Example, f.Result)
	}
	page, err := os.ReadFile(path)
	assert.NoError(t, err)
	listed := regexp.MustCompile(regexp.QuoteMeta(header) + `(?:\|.*\n)*`).FindString(string(page))
	switch {
	case listed == table:
	case *update && listed != "":
		assert.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(page), listed, table, 1)), 0o644))
	default:
		t.Errorf("%s is out of date: run `go test ./jobs/cond -run Docs -update`", path)
	}
}
