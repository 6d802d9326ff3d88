package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is one thing wrong with a file. Line starts at 1, and is 0 when the
// problem is with the file as a whole.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) Error() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// Doc knows which keys a file wrote, and where. Keys are dotted and unquoted,
// with a list's entries numbered from zero: "sources.news.url", "case.2.expect".
type Doc struct {
	path     string
	lines    map[string]int
	children map[string][]string
}

// Has reports whether the file wrote key, or anything below it.
func (d *Doc) Has(key string) bool { return d.lines[key] > 0 }

// Keys returns the names directly in table, in file order. The top is "".
func (d *Doc) Keys(table string) []string { return slices.Clone(d.children[table]) }

// Problemf returns a problem on key's line. For a key that is not there it
// takes the nearest parent that is, and failing that line 1.
func (d *Doc) Problemf(key, format string, args ...any) Problem {
	for key != "" && !d.Has(key) {
		key, _ = split(key)
	}
	return Problem{Path: d.path, Line: max(d.lines[key], 1), Message: fmt.Sprintf(format, args...)}
}

func join(table, name string) string {
	name = cmp.Or(name, `""`)
	if table == "" {
		return name
	}
	return table + "." + name
}

func entry(list string, i int) string { return join(list, strconv.Itoa(i)) }

func split(key string) (table, name string) {
	dot := strings.LastIndexByte(key, '.')
	return key[:max(dot, 0)], key[dot+1:]
}

// report gathers a file's problems.
type report struct {
	*Doc
	problems []Problem
}

func (r *report) addf(key, format string, args ...any) {
	r.problems = append(r.problems, r.Problemf(key, format, args...))
}

// sorted returns the problems by line, in an order that maps cannot disturb.
func (r *report) sorted() []Problem {
	slices.SortFunc(r.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return r.problems
}
