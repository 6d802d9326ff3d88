package secret

import (
	"regexp"
	"slices"
	"strings"
	"unique"
)

var (
	checkbox = regexp.MustCompile(`\[[ xX]\]`)
	// word matches a Chinese or Japanese character, or a run of other letters and digits.
	word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|[^\p{Han}\p{Hiragana}\p{Katakana}\p{P}\p{S}\p{Z}\s]+`)
	// address matches what a reader or a program could follow: a URL, with its scheme or without, or a link's target.
	address = regexp.MustCompile(`(?i)(?://|mailto:|\]\(<?|[\w-]+\.[a-z]{2,}[/?])[^\s"'<>，。；、！？（）「」]+`)
)

// line is a line of a file with marks in it.
type line struct {
	// plain is the text less its indentation, its list's bullet and its checkboxes.
	// Both are handles, since a long line is compared once for each of its marks.
	text, plain unique.Handle[string]
	words       []string
	addresses   []string
}

// mark is a "[secret]" in a file, with what it can be known by.
type mark struct {
	line *line
	// number is that of the line, from 1, and nth the mark's place among those on it.
	number, nth int
	// before and after are the words on either side, as far as the next mark.
	before, after []string
	// token is the mark with the ASCII that is joined to it, as in "key=[secret]&page=2".
	token string
	// above is the nearest line above that the original does not repeat.
	// heading is the nearest that the original has just once.
	above, heading string

	// value is what the mark stands for. In a rewritten file it is known once the mark is paired.
	value  string
	paired bool
	// ambiguous says that several marks of the original are like this one.
	ambiguous bool
}

func plainLine(text string) string {
	return strings.TrimSpace(strings.TrimLeft(checkbox.ReplaceAllString(text, ""), " \t-*+"))
}

func countLines(text string) map[string]int {
	counts := map[string]int{}
	for text := range strings.Lines(text) {
		counts[plainLine(text)]++
	}
	return counts
}

// readMarks returns the marks in a file, in order. inOriginal counts the original's plain lines.
func readMarks(file string, inOriginal map[string]int) []*mark {
	var marks []*mark
	var above, heading string
	number := 0
	for text := range strings.Lines(file) {
		number++
		plain := plainLine(text)
		if strings.Contains(text, Redacted) {
			for _, m := range marksOn(text, plain) {
				m.number, m.above, m.heading = number, above, heading
				marks = append(marks, m)
			}
		}
		if plain != "" && inOriginal[plain] <= 1 {
			above = plain
			if inOriginal[plain] == 1 {
				heading = plain
			}
		}
	}
	return marks
}

func marksOn(text, plain string) []*mark {
	l := &line{text: unique.Make(strings.TrimSpace(text)), plain: unique.Make(plain)}
	for _, found := range address.FindAllString(text, -1) {
		l.addresses = append(l.addresses, strings.TrimRight(found, ".,;:!?)*_~`"))
	}
	pieces := strings.Split(text, Redacted)
	words := make([][]string, len(pieces))
	for i, piece := range pieces {
		words[i] = word.FindAllString(strings.ToLower(checkbox.ReplaceAllString(piece, "")), -1)
	}
	l.words = slices.Concat(words...)
	marks := make([]*mark, len(pieces)-1)
	for i := range marks {
		left, right := pieces[i], pieces[i+1]
		left = left[len(strings.TrimRightFunc(left, joins)):]
		right = right[:len(right)-len(strings.TrimLeftFunc(right, joins))]
		token := strings.Trim(left+Redacted+right, ".:?_")
		marks[i] = &mark{line: l, nth: i, before: words[i], after: words[i+1], token: token}
	}
	return marks
}

// joins reports whether r makes one token, such as an address or a path, with what it touches.
func joins(r rune) bool {
	return r < 0x80 && isAlphanumeric(byte(r)) || strings.ContainsRune(`/\:@?=&%#+._-`, r)
}

// isEditOf reports whether l may be an edit of old: it has no new address, and they share half of the shorter one's words.
func (l *line) isEditOf(old *line) bool {
	return countShared(l.addresses, old.addresses) == len(l.addresses) &&
		2*countShared(l.words, old.words) >= min(len(l.words), len(old.words))
}

func countShared(a, b []string) int {
	left := map[string]int{}
	for _, item := range b {
		left[item]++
	}
	shared := 0
	for _, item := range a {
		if left[item] > 0 {
			left[item]--
			shared++
		}
	}
	return shared
}
