package mail

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	mimemessage "github.com/emersion/go-message"

	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/text/words"
)

const (
	maxText  = 4000 // characters
	maxParts = 50
	// maxStub is the most characters, links aside, in a plain part that only points to the HTML.
	maxStub = 400
)

var link = regexp.MustCompile(`https?://\S+`)

// texts is a mail's first plain text and its first HTML, as text.
type texts struct {
	plain, html string
	// alternatives says that the plain text is one of several forms of the same content.
	alternatives bool
}

// best returns the plain text, unless it is missing or a stub.
func (t texts) best() string {
	if t.plain == "" || t.mayBeStub() && isStubFor(t.plain, t.html) {
		return t.html
	}
	return t.plain
}

func (t texts) mayBeStub() bool { return t.alternatives && proseLength(t.plain) <= maxStub }

// lacksHTML reports whether an HTML part that was not reached could be the better text.
func (t texts) lacksHTML() bool { return t.html == "" && (t.plain == "" || t.mayBeStub()) }

// isStubFor reports whether a short plain text says much less than its HTML, or
// says something else, such as "Please use an HTML reader".
func isStubFor(plain, html string) bool {
	plainLength, htmlLength := proseLength(plain), proseLength(html)
	if htmlLength == 0 {
		return false
	}
	if htmlLength >= 3*plainLength {
		return true
	}
	terms, inHTML := words.Terms(link.ReplaceAllString(plain, ""), maxStub), words.Terms(html, maxText)
	shared := 0
	for _, term := range terms {
		if slices.Contains(inHTML, term) {
			shared++
		}
	}
	return 2*shared < len(terms) && (htmlLength > plainLength || slices.Contains(terms, "html"))
}

func proseLength(text string) int {
	return utf8.RuneCountInString(strings.Join(strings.Fields(link.ReplaceAllString(text, "")), " "))
}

// readTexts walks a mail's parts. An error only ends the walk: what was read before it still counts.
func readTexts(header mimemessage.Header, body io.Reader) texts {
	var found texts
	var group []int // the path of the latest multipart/alternative
	parts, grouped := 0, false
	entity, _ := mimemessage.New(header, body) // An unknown charset or encoding is left as it is.
	_ = entity.Walk(func(path []int, part *mimemessage.Entity, _ error) error {
		parts++
		inGroup := grouped && len(path) > len(group) && slices.Equal(path[:len(group)], group)
		if parts > maxParts || found.plain != "" && (!inGroup || !found.lacksHTML()) {
			return io.EOF
		}
		if leadingValue(part, "Content-Disposition") == "attachment" {
			return nil
		}
		switch leadingValue(part, "Content-Type") {
		case "multipart/alternative":
			group, grouped = slices.Clone(path), true
		case "", "text/plain":
			if found.plain == "" {
				found.plain, found.alternatives = tidy(readSome(part.Body), maxText), inGroup
			}
		case "text/html":
			found.html = cmp.Or(found.html, tidy(page.Fragment(readSome(part.Body)), maxText))
		}
		return nil
	})
	return found
}

// leadingValue returns a field less its parameters, which are often malformed.
func leadingValue(part *mimemessage.Entity, name string) string {
	value, _, _ := strings.Cut(part.Header.Get(name), ";")
	return strings.ToLower(strings.TrimSpace(value))
}

// readSome returns what comes before an error, since a part is often cut short.
func readSome(body io.Reader) string {
	data, _ := io.ReadAll(body)
	return string(data)
}
