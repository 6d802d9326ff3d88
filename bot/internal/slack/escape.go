package slack

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// unseen, a zero-width space, breaks up what Slack would act on where an entity would be shown as typed.
const unseen = "\u200b"

var (
	imageLink = regexp.MustCompile(`!+\[(.*?)\]([(\[])`)
	autolink  = regexp.MustCompile(`<(https?://[^\s<>|]+)>`)
	broadcast = regexp.MustCompile(`(?i)(^|[^a-z0-9/])@(here|channel|everyone)`)

	tokens   = strings.NewReplacer("<!", "<"+unseen+"!", "<@", "<"+unseen+"@", "<#", "<"+unseen+"#")
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// In Markdown & stays, since a link's address is not decoded, and so does >, which starts a quote.
	prose = strings.NewReplacer(`\\`, `\\`, `\<`, "&lt;", "<", "&lt;", "![", "!"+unseen+"[")
)

// inert makes text safe where Slack shows it as it is: in plain_text and rich text.
func inert(s string) string { return tokens.Replace(s) }

// escapeText makes text safe for a message's text field.
func escapeText(s string) string { return hush(entities.Replace(s)) }

func hush(s string) string { return broadcast.ReplaceAllString(s, "$1@"+unseen+"$2") }

// escapeMarkdown makes Markdown safe for a markdown block. Code keeps its
// angle brackets, but is made inert too, in case Slack does not take it for code.
func escapeMarkdown(markdown string) string {
	markdown = closeEmphasis(markdown)
	var out strings.Builder
	at := 0
	for _, code := range codeIn(markdown) {
		if code.Start < at {
			continue
		}
		out.WriteString(escapeProse(markdown[at:code.Start]))
		out.WriteString(markdown[code.Start:code.Stop])
		at = code.Stop
	}
	out.WriteString(escapeProse(markdown[at:]))
	return hush(inert(out.String()))
}

func escapeProse(s string) string {
	s = imageLink.ReplaceAllStringFunc(s, func(image string) string {
		match := imageLink.FindStringSubmatch(image)
		return "[" + cmp.Or(match[1], "image") + "]" + match[2]
	})
	return prose.Replace(autolink.ReplaceAllString(s, "$1"))
}

// codeIn returns the places of the code in markdown, in order.
func codeIn(markdown string) []text.Segment {
	if !strings.ContainsAny(markdown, "<!*~") {
		return nil // Nothing here is treated differently in code.
	}
	var code []text.Segment
	var visit func(ast.Node)
	visit = func(parent ast.Node) {
		for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
			switch n := node.(type) {
			case *ast.FencedCodeBlock, *ast.CodeBlock:
				code = append(code, n.Lines().Sliced(0, n.Lines().Len())...)
			case *ast.Text:
				if parent.Kind() == ast.KindCodeSpan {
					code = append(code, n.Segment)
				}
			default:
				visit(n)
			}
		}
	}
	visit(goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown))))
	return code
}

// size is the most that s can measure once it is escaped in any of these ways.
func size(s string) int {
	total := 0
	for _, r := range s {
		total += runeSize(r)
	}
	return total
}

func runeSize(r rune) int {
	switch r {
	case '<', '>', '&', '@', '!':
		return len("&amp;")
	case '*', '~':
		return 2 // closeEmphasis may add a character to a marker.
	}
	return utf16.RuneLen(r)
}

// fitting returns the length in bytes of the longest start of s whose size is within limit.
func fitting(s string, limit int) int {
	for i, r := range s {
		limit -= runeSize(r)
		if limit < 0 {
			return i
		}
	}
	return len(s)
}

// clip cuts s visibly, to a size within limit.
func clip(s string, limit int) string {
	if fitting(s, limit) == len(s) {
		return s
	}
	return s[:fitting(s, limit-1)] + "…"
}
