package mail

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/text/words"
)

const (
	// maxParts is how many parts of a mail are opened, other than its attachments.
	maxParts = 100
	// maxStub is the most characters, links aside, in a plain part that only points to the HTML.
	maxStub = 400
	// maxCompared is how many of the HTML's terms a stub is compared with.
	maxCompared = 4000
)

var link = regexp.MustCompile(`https?://\S+`)

// content is what a mail's body, or a part of it, holds.
type content struct {
	text        string
	attachments []string
	// partial says that some of the text could not be fetched or decoded.
	partial bool
	// unread says why a part's text is missing or garbled, and doubts why it may be.
	unread, doubts []message.Message
}

// add puts more after what c has.
func (c *content) add(more content) {
	if c.text != "" && more.text != "" {
		c.text += "\n\n"
	}
	c.text += more.text
	c.attachments = append(c.attachments, more.attachments...)
	c.partial = c.partial || more.partial
	c.unread, c.doubts = append(c.unread, more.unread...), append(c.doubts, more.doubts...)
}

// fill gives a mail its text, which ends by saying what is missing from it.
func (c *content) fill(m *Message, language message.Language) {
	text := plain.Cut(c.text, MaxText)
	missing := slices.Clone(c.unread)
	if text != c.text {
		missing = append(missing, message.New("imap.textCut", "limit", MaxText))
	} else if c.partial {
		missing = append(missing, message.New("imap.textPartial"))
	}
	for _, note := range slices.Compact(slices.Concat(c.doubts, missing)) {
		text += "\n\n" + note.In(language)
	}
	m.Text, m.Attachments, m.Cut = strings.TrimSpace(text), c.attachments, len(missing) > 0
}

// bodyReader reads one mail's parts, within its limits.
type bodyReader struct{ opened, textBytes int }

// read returns all the text that a mail program would show of a part.
func (r *bodyReader) read(p part) content {
	isText := (p.mediaType == "text/plain" || p.mediaType == "text/html") && !p.attached
	if p.children == nil && !isText && p.mediaType != "message/rfc822" {
		if p.embedded && !p.attached && strings.HasPrefix(p.mediaType, "image/") {
			return content{}
		}
		return content{attachments: []string{cmp.Or(decodeWords(p.filename), oneLine(p.mediaType))}}
	}
	if r.opened++; r.opened > maxParts || r.textBytes > utf8.UTFMax*MaxText {
		return content{partial: true}
	}
	var c content
	switch {
	case p.children == nil:
		c = r.readSingle(p)
	case p.mediaType == "multipart/alternative":
		c = r.choose(p.children())
	default:
		for _, child := range p.children() {
			c.add(r.read(child))
		}
	}
	return c
}

// readSingle reads a text, or a forwarded mail.
func (r *bodyReader) readSingle(p part) content {
	data, loaded := p.load()
	data, decoded := decodeTransfer(data, p.encoding)
	var c content
	if p.mediaType == "message/rfc822" {
		header, body := splitHeader(data)
		c.text = strings.TrimSpace(sender(header) + "\n" + subject(header))
		c.add(r.read(parsePart(header, body)))
	} else {
		c = decodeText(p, data)
		r.textBytes += len(c.text)
	}
	c.partial = c.partial || !loaded || !decoded
	return c
}

// choose reads one of several forms of the same content: the plain text, unless that is missing or a stub.
func (r *bodyReader) choose(forms []part) content {
	var chosen content
	if i := slices.IndexFunc(forms, func(p part) bool { return p.mediaType == "text/plain" }); i >= 0 {
		chosen = r.read(forms[i])
	}
	mayBeStub := proseLength(chosen.text) <= maxStub
	// A multipart is read even beside a full plain text, as it may hold the attachments.
	i := slices.IndexFunc(forms, func(p part) bool { return p.children != nil || p.mediaType == "text/html" && mayBeStub })
	if i < 0 {
		return chosen
	}
	rich := r.read(forms[i])
	attachments := slices.Concat(chosen.attachments, rich.attachments)
	if chosen.text == "" && chosen.unread == nil || mayBeStub && isStubFor(chosen.text, rich.text) {
		chosen = rich
	}
	chosen.attachments = attachments
	return chosen
}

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
	terms, inHTML := words.Terms(link.ReplaceAllString(plain, ""), maxStub), words.Terms(html, maxCompared)
	shared := 0
	for _, term := range terms {
		if slices.Contains(inHTML, term) {
			shared++
		}
	}
	return 2*shared < len(terms) && (htmlLength > plainLength || slices.Contains(terms, "html"))
}

func proseLength(text string) int {
	return utf8.RuneCountInString(plain.Line(link.ReplaceAllString(text, "")))
}
