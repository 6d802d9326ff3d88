package edit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	// maxListed is how many lines or names of one sort a proposal shows. The rest are in its diff.
	maxListed = 10
	// excerptWidth is how many columns it shows of each line of a prompt.
	excerptWidth = 160
)

// expression matches a part of a template that is filled in at each run.
var expression = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// firstOf lists values, and counts those that would make the list too long.
func firstOf(values []string) message.Message {
	if more := len(values) - maxListed; more > 0 {
		return message.New("proposal.andMore", "list", post.InlineList(values[:maxListed]), "count", more)
	}
	return post.InlineList(values)
}

func distinct(lines []message.Message) []message.Message {
	var kept []message.Message
	for _, line := range lines {
		if !line.IsZero() && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return kept
}

// paragraphs puts an empty line between the parts that say something.
func paragraphs(parts ...message.Message) message.Message {
	var whole message.Message
	for _, part := range parts {
		if whole.IsZero() {
			whole = part
		} else if !part.IsZero() {
			whole = message.New("proposal.paragraphs", "first", whole, "second", part)
		}
	}
	return whole
}

// addTextChange shows the lines that a prompt gains and loses. The first of each comes before the others.
func (s *section) addTextChange(before, after string) {
	var gained, lost []message.Message
	was, is := excerpts(before), excerpts(after)
	for _, line := range is {
		if !slices.Contains(was, line) {
			gained = append(gained, message.New("proposal.nowSays", "text", excerpt(line)))
		}
	}
	for _, line := range was {
		if !slices.Contains(is, line) {
			lost = append(lost, message.New("proposal.noLongerSays", "text", excerpt(line)))
		}
	}
	for _, lines := range [][]message.Message{gained, lost} {
		first := min(len(lines), 1)
		s.add(major, lines[:first]...)
		s.add(minor, lines[first:]...)
	}
}

// excerpts returns a text's lines that are not blank, with a mark in place of each expression.
func excerpts(text string) []string {
	var lines []string
	for line := range strings.Lines(expression.ReplaceAllString(text, "…")) {
		if line = plain.Line(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func excerpt(line string) string { return post.Inline(shortened(line, excerptWidth)) }

func shortened(text string, columns int) string { return runewidth.Truncate(text, columns, "…") }

func length(d manifest.Duration) message.Message { return message.Length(d.Std()) }

// literal keeps a model's words from opening Markdown that would hide or restyle what follows them.
func literal(text string) string {
	return strings.NewReplacer("`", "'", "*", "∗", "~~", "～", "](", "] (").Replace(text)
}
