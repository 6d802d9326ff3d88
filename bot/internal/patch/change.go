package patch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Change is one file's exact bytes before and after. Nil means no file.
type Change struct {
	Path   string  `json:"path"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// Diff returns the changes as a unified diff, without BOMs and CRLFs.
func Diff(changes []Change) string {
	var out strings.Builder
	for _, c := range changes {
		from, before := diffSide("a/"+c.Path, c.Before)
		to, after := diffSide("b/"+c.Path, c.After)
		// An empty file that comes or goes has no lines, but must still show.
		headers := fmt.Sprintf("--- %s\n+++ %s\n", from, to)
		out.WriteString(cmp.Or(udiff.Unified(from, to, before, after), headers))
	}
	return out.String()
}

func diffSide(name string, text *string) (label, lines string) {
	if text == nil {
		return "/dev/null", ""
	}
	return name, plain(*text)
}

// Reverse returns the changes that undo the given ones.
func Reverse(changes []Change) []Change {
	reversed := make([]Change, len(changes))
	for i, c := range changes {
		reversed[i] = c.reverse()
	}
	return reversed
}

func (c Change) reverse() Change {
	return Change{Path: c.Path, Before: c.After, After: c.Before}
}

// Paths returns each change's path, in order.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

func same(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}
