package source

import (
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/internal/llm"
	"github.com/vigil/vigil/jobs/manifest"
)

// Excerpt is what the model is shown of a source.
type Excerpt struct {
	Text string
	// Cut says that Text is not all. Left counts the items that did not fit.
	Cut  bool
	Left int
}

// Excerpt returns what the model sees, within maxTokens: the items, one a line, or
// the text. New items that do not fit are not handled by this run.
func (r *Reading) Excerpt() Excerpt {
	items, fresh := r.Look.Items, r.Spec.Show == manifest.ShowNew && r.item != nil
	switch {
	case r.Spec.Show == manifest.ShowNone:
		return Excerpt{}
	case fresh:
		items = r.New
	case !r.listed():
		text := r.Look.Text
		if text == "" {
			text = string(r.Look.JSON)
		}
		head, cut := llm.Cut(text, r.Spec.MaxTokens)
		return Excerpt{Text: head, Cut: cut}
	}
	var lines []string
	var cut bool
	room := r.Spec.MaxTokens
	for _, item := range items {
		line := string(item.Data)
		if room -= llm.Estimate(line); room < 0 && !r.Whole() {
			if cut = true; len(lines) == 0 { // or it would block the line for good
				line, _ = llm.Cut(line, r.Spec.MaxTokens)
				lines = append(lines, line)
			}
			break
		}
		lines, room = append(lines, line), room-llm.Estimate("\n")
	}
	if fresh {
		r.shown = len(lines)
	}
	return Excerpt{Text: strings.Join(lines, "\n"), Cut: cut, Left: len(items) - len(lines)}
}

// Describe says in a few words what the source gave.
func (r *Reading) Describe() string {
	if r.Err != nil {
		return "could not be read: " + r.Look.Error
	}
	var parts []string
	if r.Look.Status != 0 {
		parts = append(parts, fmt.Sprintf("status %d", r.Look.Status))
	}
	switch count := len(r.Look.Items); {
	case count == 1:
		parts = append(parts, "1 item")
	case count > 0 || r.listed():
		parts = append(parts, fmt.Sprintf("%d items", count))
	default:
		parts = append(parts, fmt.Sprintf("%d bytes", len(r.Look.Text)))
	}
	if r.needsNew {
		parts = append(parts, fmt.Sprintf("%d new", len(r.New)))
	}
	if r.Changed() {
		parts = append(parts, "changed")
	}
	return strings.Join(parts, ", ")
}

// Sample is the start of what the source gave, on one line.
func (r *Reading) Sample() string {
	if r.listed() && len(r.Look.Items) > 0 {
		return r.Look.Items[0].Sample()
	}
	return sample(r.Look.Text)
}

// Sample is the start of the item, on one line.
func (i Item) Sample() string { return sample(string(i.Data)) }

func sample(text string) string {
	const tokens = 50
	head, cut := llm.Cut(text, tokens)
	if cut {
		head += "…"
	}
	return strings.Join(strings.Fields(head), " ")
}
