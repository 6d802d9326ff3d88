package source

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/prompts"
)

const (
	// A line that differs is shown with so many of its neighbours, each cut at contextTokens.
	linesBefore   = 2
	linesAfter    = 1
	contextTokens = 40
)

// Excerpt is what the model is shown of a source.
type Excerpt struct {
	Text string
	// Cut says that Text is not all. Left counts the items that did not fit.
	Cut  bool
	Left int
}

// Prompt is the whole text that a model is shown of a source that is not condensed.
// What does not fit in maxTokens is not handled by this run.
func (r *Assessed) Prompt() string { return r.PromptWithin(r.Spec.MaxTokens) }

// PromptWithin is Prompt where there may be less room than maxTokens. The notes
// that say what was left out, a few dozen tokens, come on top of that room.
func (r *Assessed) PromptWithin(tokens int) string {
	excerpt := r.excerpt(min(tokens, r.Spec.MaxTokens))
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
	if r.Look.More {
		text += "\n" + prompts.Phrase("morePages")
	}
	if r.Err != nil {
		text = strings.TrimSpace(prompts.Phrase("unreadable", r.Look.Error) + "\n\n" + text)
	}
	return text
}

// Excerpt returns what the model sees, within maxTokens: the items, one a line, or the
// text with its change first. News that does not fit is not handled by this run.
func (r *Assessed) Excerpt() Excerpt { return r.excerpt(r.Spec.MaxTokens) }

func (r *Assessed) excerpt(tokens int) Excerpt {
	var all Excerpt
	switch {
	case r.Spec.Show == manifest.ShowNone:
		return Excerpt{}
	case r.Spec.Show == manifest.ShowNew && r.item != nil:
		return r.listNews(r.New, tokens)
	case r.Whole(): // A conversation keeps to its span.
		return r.list(r.Look.Items, tokens)
	case r.listed():
		all = r.list(slices.Concat(r.Look.Items, without(r.New, r.Look.Items)), tokens)
	default:
		r.textShown = true
		all.Text, all.Cut = llm.Cut(r.Look.readable(), tokens)
	}
	switch {
	case all.Cut && len(r.New) > 0:
		return r.listNews(r.newsFirst(), tokens)
	case !r.listed() && (all.Cut || len(r.Look.Items) == 0): // A checklist that fits is shown as it stands.
		return r.changeFirst(tokens)
	}
	return all
}

// newsFirst returns the items with the new ones in front, where they cannot be cut off for good.
func (r *Assessed) newsFirst() []Item { return slices.Concat(r.New, without(r.Look.Items, r.New)) }

// listNews lists items that begin with the new ones, and leaves for a later run those that do not fit.
func (r *Assessed) listNews(items []Item, tokens int) Excerpt {
	excerpt := r.list(items, tokens)
	r.shown = min(r.shown, len(items)-excerpt.Left)
	return excerpt
}

// list gives an item a line. A first item that does not fit is cut, or it would block the others for good.
func (r *Assessed) list(items []Item, tokens int) Excerpt {
	var lines []string
	var cut bool
	room := tokens
	for _, item := range items {
		text := string(item.Data)
		if r.kind.line != nil {
			text = r.kind.line(item)
		}
		room -= llm.Estimate(text)
		cut = room < 0 && !r.Whole()
		if cut && len(lines) == 0 {
			text, _ = llm.Cut(text, tokens)
			lines = append(lines, text)
		}
		if cut {
			break
		}
		lines = append(lines, text)
		room -= llm.Estimate("\n")
	}
	return Excerpt{Text: strings.Join(lines, "\n"), Cut: cut, Left: len(items) - len(lines)}
}

// changeFirst shows the lines that differ, and then as much of the whole text as fits.
func (r *Assessed) changeFirst(tokens int) Excerpt {
	r.textShown = true
	if !r.Changed() || r.difference().differing(0) == 0 {
		head, cut := llm.Cut(r.Look.readable(), tokens)
		return Excerpt{Text: head, Cut: cut}
	}
	var text string
	if r.compare != nil { // The part that counts may lie under much that does not.
		value, _ := llm.Cut(cond.Format(r.subject), tokens/4)
		text = prompts.Phrase("compared", r.compare, value) + "\n"
	}
	text += prompts.Phrase("change") + "\n"
	lines, left := r.diff.show(tokens - llm.Estimate(text))
	text += lines
	if left > 0 {
		return Excerpt{Text: text + "\n" + prompts.Phrase("changesLeft", left)}
	}
	text += "\n\n" + prompts.Phrase("wholeText") + "\n"
	head, cut := llm.Cut(r.Look.readable(), max(tokens-llm.Estimate(text), 0))
	return Excerpt{Text: text + head, Cut: cut}
}

// show returns the lines that differ, among their neighbours, and how many did not
// fit. Those are left for a later run. The first is always taken, cut if need be.
func (d *diff) show(tokens int) (text string, left int) {
	var out strings.Builder
	next := 0 // the first line that has not been shown
	room := tokens
	for place, l := range d.lines {
		if l.fate == kept {
			continue
		}
		from, to := d.neighbourhood(place, next)
		block := d.format(from, to)
		if from > next && next > 0 {
			block = "…\n" + block
		}
		room -= llm.Estimate(block)
		if room < 0 && next > 0 {
			d.end = min(d.end, place)
			return strings.TrimSuffix(out.String(), "\n"), d.differing(place)
		}
		if room < 0 {
			block, _ = llm.Cut(d.format(place, place+1), max(tokens, contextTokens))
		}
		out.WriteString(block)
		next = to
	}
	return strings.TrimSuffix(out.String(), "\n"), 0
}

// neighbourhood returns the range of a line and the kept lines around it, beginning no earlier than first.
func (d *diff) neighbourhood(place, first int) (from, to int) {
	to = place + 1
	for to < len(d.lines) && to <= place+linesAfter && d.lines[to].fate == kept {
		to++
	}
	return max(place-linesBefore, first), to
}

func (d *diff) format(from, to int) string {
	var out strings.Builder
	for _, l := range d.lines[from:to] {
		switch l.fate {
		case added:
			out.WriteString(prompts.Phrase("lineAdded", l.text))
		case removed:
			out.WriteString(prompts.Phrase("lineRemoved", l.text))
		case kept:
			out.WriteString(clip(l.text, contextTokens))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

func clip(text string, tokens int) string {
	head, cut := llm.Cut(text, tokens)
	if cut {
		return head + "…"
	}
	return head
}

// Fit shrinks Value for a template whose values are too long for a prompt; uses says which
// fields the template reads. They share maxTokens, with the news first in each. The news
// that does not fit is left for a later run.
func (r *Assessed) Fit(uses func(path string) bool) {
	usesNew := r.item != nil && uses(r.Name+".new")
	usesItems := len(r.New) > 0 && uses(r.Name+".items")
	usesDiff := !r.listed() && (uses(r.Name+".added") || uses(r.Name+".removed"))
	usesText := !r.listed() && uses(r.Name+".text")
	shares := 0
	for _, used := range []bool{usesNew, usesItems, usesDiff, usesText} {
		if used {
			shares++
		}
	}
	tokens := r.Spec.MaxTokens / max(shares, 1)

	look, values := r.Look, r.values
	if usesItems && r.list(look.Items, tokens).Cut {
		look.Items = r.newsFirst()
		look.Items = look.Items[:len(look.Items)-r.listNews(look.Items, tokens).Left]
		values.items, _ = r.typed(look.Items) // They were encoded from that type.
	}
	if usesNew {
		r.listNews(r.New, tokens)
		r.New = r.New[:r.shown]
	}
	if usesDiff {
		r.difference().show(tokens)
	}
	if usesText && llm.Estimate(look.Text) > tokens {
		excerpt := r.changeFirst(tokens)
		look.Text = excerpt.Text
		if excerpt.Cut {
			look.Text += "…" + prompts.Phrase("cut")
		}
	}
	r.Value = r.variable(look, values)
}
