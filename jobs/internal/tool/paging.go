package tool

import (
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/prompts"
)

// pageTokens is how much of a long text one call shows. It leaves room for the tags, and for saying how to read on.
const pageTokens = agent.ResultTokens - 100

// linesFrom shows so many tokens of a text from a line on, counted from 1, and says where to read on.
// A line that would fill a page by itself counts as several.
func linesFrom(name, text string, first, tokens int) (agent.Output, error) {
	lines := llm.Lines(strings.TrimSuffix(text, "\n"), pageTokens/4)
	first = max(first, 1)
	if first > len(lines) {
		return agent.Output{}, fmt.Errorf("offset %d is past the end: the last line is %d", first, len(lines))
	}
	rest := lines[first-1:]
	shown := max(llm.Fit(rest, tokens), 1)
	output := agent.Output{Text: agent.Data(name, strings.Join(rest[:shown], "\n")), Partial: shown < len(rest)}
	if output.Partial {
		output.Text += "\n" + prompts.Phrase("readOn", len(lines), first+shown)
	}
	return output, nil
}
