package slack

import (
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/post"
)

// Slack's limits, in characters.
const (
	maxPostText   = 40000
	maxUpdateText = 4000
	maxMarkdown   = 12000 // all markdown blocks of a message
	maxText       = 3000  // one text object
	maxHeader     = 150
	maxLabel      = 75
)

// maxBreaks is how many headings, rules and tables one message may have. Slack makes a
// block of each and of the text after it, and allows 50, of which a post's frame takes six.
const maxBreaks = 21

// blockBreak matches a heading, a rule, or the line under a heading or a table's header.
var blockBreak = regexp.MustCompile(`^\s*(#{1,6}\s|=+\s*$|(\*\s*){3,}$|(_\s*){3,}$|[|:\s]*-[-|:\s]*$)`)

// fenceStart matches a line that opens a code fence, and is short enough to be repeated.
var fenceStart = regexp.MustCompile("^([ \t]{0,12}(?:`{3,20}|~{3,20}))(?:[^`~\n][^`\n]{0,80})?\n$")

// Split cuts Markdown into parts that each fit one message once escaped: between
// paragraphs if it can, else between lines, words or runes. A code fence stays
// whole unless it is too long by itself; then each part closes and reopens it.
// No part is blank, has a terminal's escapes, or expands to more blocks than Slack allows.
func (*Client) Split(markdown string) []string {
	return split(post.StripEscapes(markdown), maxMarkdown)
}

func split(markdown string, limit int) []string {
	var parts []string
	var part strings.Builder
	room, breaks := limit, 0
	flush := func() {
		if strings.TrimSpace(part.String()) != "" {
			parts = append(parts, strings.Trim(part.String(), "\r\n"))
		}
		part.Reset()
		room, breaks = limit, 0
	}
	for _, p := range paragraphs(markdown) {
		for _, piece := range p.cut(limit) {
			n := size(piece)
			if n > room || breaks+p.breaks > maxBreaks {
				flush()
			}
			part.WriteString(piece)
			room -= n
			breaks += p.breaks
		}
	}
	flush()
	return parts
}

// paragraph is prose up to and including a blank line, or one code fence.
type paragraph struct {
	text string
	// breaks counts the lines that match blockBreak.
	breaks int
	// For a fence: its first line, the marker in that line, and the lines between the markers.
	opening, marker, code string
}

// paragraphs returns pieces that, put together, are markdown.
func paragraphs(markdown string) []paragraph {
	var all []paragraph
	var current paragraph
	start, at := 0, 0
	end := func(at int) {
		current.text = markdown[start:at]
		all = append(all, current)
		current, start = paragraph{}, at
	}
	for line := range strings.Lines(markdown) {
		next := at + len(line)
		switch {
		case current.marker != "" && closes(line, current.marker):
			end(next)
		case current.marker != "":
			current.code = markdown[start+len(current.opening) : next]
		case strings.TrimSpace(line) == "":
			end(next)
		case blockBreak.MatchString(line):
			// A heading stays with the text after it. A table stays whole.
			if strings.HasPrefix(line, "#") || current.breaks == maxBreaks {
				end(at)
			}
			current.breaks++
		default:
			if match := fenceStart.FindStringSubmatch(line); match != nil {
				end(at)
				current = paragraph{opening: line, marker: match[1]}
			}
		}
		at = next
	}
	end(at)
	return all
}

// closes reports whether line ends the fence that marker opened. A marker that
// is indented four columns further is code, such as a fence in a diff of a list.
func closes(line, marker string) bool {
	indent := func(s string) int { return len(s) - len(strings.TrimLeft(s, " \t")) }
	got, want := strings.TrimSpace(line), strings.TrimSpace(marker)
	return strings.HasPrefix(got, want) && strings.Trim(got, want[:1]) == "" && indent(line) < indent(marker)+4
}

func (p paragraph) cut(limit int) []string {
	if p.marker == "" || size(p.text) <= limit {
		return chunks(p.text, limit)
	}
	closing := "\n" + p.marker + "\n"
	pieces := chunks(p.code, limit-size(p.opening)-size(closing))
	for i, code := range pieces {
		pieces[i] = p.opening + strings.TrimSuffix(code, "\n") + closing
	}
	return pieces
}

// chunks cuts s into pieces within limit, each ending at a line's end if it can, or else at a word's.
func chunks(s string, limit int) []string {
	var pieces []string
	for s != "" {
		end := fitting(s, limit)
		if end < len(s) {
			if i := strings.LastIndexByte(s[:end], '\n'); i > 0 {
				end = i + 1
			} else if i := strings.LastIndexByte(s[:end], ' '); i > end/2 {
				end = i + 1
			}
		}
		pieces, s = append(pieces, s[:end]), s[end:]
	}
	return pieces
}
