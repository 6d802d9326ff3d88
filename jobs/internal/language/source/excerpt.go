package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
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
	if r.Spec.Show == manifest.ShowNone {
		return Excerpt{}
	}
	items := r.New
	if r.Spec.Show != manifest.ShowNew || r.item == nil {
		all := r.everything()
		if !all.Cut || len(r.New) == 0 {
			return all
		}
		items = slices.Concat(r.New, without(r.Look.Items, r.New)) // the news first, or it might never be seen
	}
	excerpt := r.list(items)
	r.shown = min(len(r.New), len(items)-excerpt.Left)
	return excerpt
}

// FitNew leaves for a later run the new items that do not fit in maxTokens.
func (r *Reading) FitNew() {
	r.New = r.New[:len(r.New)-r.list(r.New).Left]
	r.shown, r.Value = len(r.New), r.variable()
}

// everything is all that the source has, and the new items that have left it.
func (r *Reading) everything() Excerpt {
	if r.Whole() { // a conversation keeps to its span
		return r.list(r.Look.Items)
	}
	if r.listed() {
		return r.list(slices.Concat(r.Look.Items, without(r.New, r.Look.Items)))
	}
	head, cut := llm.Cut(cmp.Or(r.Look.Text, string(r.Look.JSON)), r.Spec.MaxTokens)
	return Excerpt{Text: head, Cut: cut}
}

func without(items, others []Item) []Item {
	ids := make(map[string]bool, len(others))
	for _, item := range others {
		ids[item.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return ids[item.ID] })
}

func (r *Reading) list(items []Item) Excerpt {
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
