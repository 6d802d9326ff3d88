package slack

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// emphasis matches bold, italic or struck text on one line. The group that matched is the text between the markers.
var emphasis = regexp.MustCompile(`\*\*\*([^*\n]+)\*\*\*|\*\*([^\n]+?)\*\*|\*([^*\s][^*\n]*)\*|~~([^~\n]+)~~`)

// closeEmphasis mends emphasis in languages that put no spaces between words. Markdown
// ignores a marker with punctuation on its inside and a letter on its outside, as in
// **重點：**內容, and heeds it once a zero-width space is on the inside.
func closeEmphasis(markdown string) string {
	if !strings.ContainsAny(markdown, "*~") {
		return markdown
	}
	masked := []byte(markdown)
	for _, code := range codeIn(markdown) {
		copy(masked[code.Start:], strings.Repeat(" ", code.Stop-code.Start))
	}
	var out strings.Builder
	at := 0
	separate := func(place int) {
		out.WriteString(markdown[at:place] + unseen)
		at = place
	}
	for _, match := range emphasis.FindAllSubmatchIndex(masked, -1) {
		group := match[2:]
		for group[0] < 0 {
			group = group[2:]
		}
		start, end := group[0], group[1]
		before, _ := utf8.DecodeLastRuneInString(markdown[:match[0]])
		first, _ := utf8.DecodeRuneInString(markdown[start:])
		if ignoresMarker(first, before) {
			separate(start)
		}
		last, _ := utf8.DecodeLastRuneInString(markdown[:end])
		after, _ := utf8.DecodeRuneInString(markdown[match[1]:])
		if ignoresMarker(last, after) {
			separate(end)
		}
	}
	return out.String() + markdown[at:]
}

// ignoresMarker leaves ASCII alone, where x**(2) or 2*(3+4)*5 is no emphasis, and also a marker that a backslash escapes.
func ignoresMarker(inside, outside rune) bool {
	punctuated := (unicode.IsPunct(inside) || unicode.IsSymbol(inside)) && inside != '\\'
	tight := unicode.IsLetter(outside) || unicode.IsNumber(outside)
	return punctuated && tight && max(inside, outside) > unicode.MaxASCII
}
