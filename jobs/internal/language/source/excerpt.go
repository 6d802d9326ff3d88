package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/prompts"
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

// Prompt is the whole text that a model is shown of a source that is not condensed.
// Like Excerpt, it leaves for a later run what does not fit.
func (r *Reading) Prompt() string {
	excerpt := r.Excerpt()
	text := excerpt.Text
	switch {
	case excerpt.Left > 0:
		text += "\n" + prompts.Phrase("left", excerpt.Left)
	case excerpt.Cut:
		text += "…" + prompts.Phrase("cut")
	case text == "" && r.Err == nil && len(r.Look.Items) > 0:
		text = prompts.Phrase("nothingNew")
	case text == "" && r.Err == nil:
		text = prompts.Phrase("nothing")
	}
	if r.Err != nil {
		text = strings.TrimSpace(prompts.Phrase("unreadable", r.Look.Error) + "\n\n" + text)
	}
	return text
}

// Describe is Summary in English.
func (r *Reading) Describe() string { return r.Summary().String() }

// Summary says in a few words what the source gave.
func (r *Reading) Summary() message.Message {
	if r.Err != nil {
		return message.New("reading.unreadable", "error", r.Err)
	}
	var parts []message.Message
	if r.Look.Status != 0 {
		parts = append(parts, message.New("reading.status", "status", r.Look.Status))
	}
	if len(r.Look.Items) > 0 || r.listed() {
		parts = append(parts, message.New("reading.items", "count", len(r.Look.Items)))
	} else {
		parts = append(parts, message.New("reading.bytes", "size", len(r.Look.Text)))
	}
	if r.needsNew {
		parts = append(parts, message.New("reading.new", "count", len(r.New)))
	}
	if r.Changed() {
		parts = append(parts, message.New("reading.changed"))
	}
	return message.List(parts...)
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
