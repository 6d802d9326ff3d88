package change

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

const (
	// maxLearnt bounds each list of a Noise. The oldest entries make room.
	maxLearnt = 64
	// longestCache is for how long the same text may be a cached copy, which does not show that its links stay the same.
	longestCache = time.Hour
	// mask stands for noise in a key. No page's text has a control character.
	mask = "\x00"
)

// Noise is what a page has been seen to do. The zero Noise knows only what is noise by its form.
// It is immutable, and is stored as JSON.
type Noise struct {
	// Tokens names the parameters of links that differ from visit to visit. "#" is the fragment.
	Tokens []string `json:"tokens,omitempty"`
	// Clocks holds the slots in which the page shows the time of the look.
	Clocks []string `json:"clocks,omitempty"`
	// SuspectTokens and SuspectClocks have looked like noise once. They count until they do so again.
	SuspectTokens []string `json:"suspectTokens,omitempty"`
	SuspectClocks []string `json:"suspectClocks,omitempty"`
}

// Learn returns n with what two consecutive looks show. Call it before comparing them, also if they are the same.
// A Digest is comparable only with one that the same Noise made.
func (n Noise) Learn(before, after Version) Noise {
	if !before.Page || !after.Page {
		return n
	}
	if before.Text == after.Text {
		if after.At.Sub(before.At) >= longestCache {
			n.SuspectTokens = nil
		}
		return n.withoutStoppedClocks(after)
	}
	return n.learnTokens(before, after).withoutStoppedClocks(after).learnClocks(before, after)
}

// Digest is equal for two versions exactly when they differ in noise alone. It does not depend on v.At.
func (n Noise) Digest(v Version) string {
	if !v.Page {
		return digest(v, nil)
	}
	return digest(v, n.lines(v))
}

func digest(v Version, lines []line) string {
	hash := sha256.New()
	if v.Page {
		_, _ = io.WriteString(hash, strings.Join(lineKeys(lines), " ")) // Where a page's lines break is a matter of layout.
	} else {
		_, _ = io.WriteString(hash, v.Text)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// pageLine returns a line of a page with its noise masked. It counts the line's times in clocks.
func (n Noise) pageLine(text string, clocks slots) line {
	links := linkSpans(text)
	for i, s := range links {
		links[i].key = "](" + n.addressKey(addressOf(text[s.start:s.end])) + ")"
	}
	l := line{text: text, key: text, spans: slices.Concat(links, n.timeSpans(text, links, clocks))}
	if len(l.spans) == 0 {
		return l
	}
	slices.SortFunc(l.spans, func(a, b span) int { return a.start - b.start })
	var key strings.Builder
	next := 0
	for _, s := range l.spans {
		key.WriteString(text[next:s.start])
		key.WriteString(s.key)
		next = s.end
	}
	l.key = key.String() + text[next:]
	return l
}

// Ignored says what in a version is taken for noise. It is zero if nothing is.
func (n Noise) Ignored(v Version) message.Message {
	if !v.Page {
		return message.Message{}
	}
	var clock, age message.Message
	var names []string
	for _, l := range n.lines(v) {
		for _, s := range l.spans {
			text := l.text[s.start:s.end]
			switch {
			case s.isLink:
				for _, p := range parseAddress(addressOf(text)).parameters {
					if n.isToken(p) && !slices.Contains(names, p.name) {
						names = append(names, p.name)
					}
				}
			case (s.key == ageKey || s.key == oldAgeKey) && age.IsZero():
				age = message.New("webPage.ignoredAge", "example", text)
			case s.key == clockKey && clock.IsZero():
				clock = message.New("webPage.ignoredClock", "example", text)
			}
		}
	}
	parts := []message.Message{clock, age}
	for _, name := range names {
		parts = append(parts, message.New("webPage.ignoredToken", "name", name))
	}
	what := message.List(parts...)
	if what.IsZero() {
		return what
	}
	return message.New("webPage.ignored", "what", what)
}

// with returns a list that has an entry. It never changes the list that it is given.
func with(list []string, entry string) []string {
	if slices.Contains(list, entry) {
		return list
	}
	return slices.Concat(list[max(len(list)+1-maxLearnt, 0):], []string{entry})
}

// without returns a list that lacks an entry, and nil for an empty one, as JSON gives it back.
func without(list []string, entry string) []string {
	place := slices.Index(list, entry)
	if place < 0 {
		return list
	}
	return slices.Concat(list[:place], list[place+1:])
}
