package page

import (
	"context"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var earlierMarks = regexp.MustCompile(`\]\([^)\s]*\)|(?m)^\s*\d+\. `)

// Differs reports whether a page has changed since another reader made the text earlier of it:
// whether that text has a word that is nowhere on the page. If the page cannot be read, it reports false.
func (a Answer) Differs(_ context.Context, o Options, earlier string) bool {
	content, err := a.decode(o)
	if err != nil {
		return false
	}
	if !content.HTML {
		return strings.TrimSpace(earlier) != strings.TrimSpace(content.Text)
	}
	source := html.UnescapeString(content.Text) + Fragment(content.Text)
	for word := range strings.FieldsFuncSeq(earlierMarks.ReplaceAllString(earlier, " "), func(r rune) bool { return !isWordRune(r) }) {
		if !strings.Contains(source, word) {
			return true
		}
	}
	return false
}
