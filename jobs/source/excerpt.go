package source

import (
	"math"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source/change"
	"github.com/vigil/vigil/prompts"
)

// This file is what a model is shown of a source. News is shown whole, unless the manifest's maxTokens caps it.

const (
	// shortPage is the size of a page that is shown whole beside its change, and backgroundTokens how
	// much is shown of any other text beside what the job waits for.
	shortPage, backgroundTokens = 300, 2000
	// maxRepeated is how much of a text is shown at every run. Of a longer one that has been shown once, the rest is its changes.
	maxRepeated = 20_000
)

// excerpt is what a run takes up of a source.
type excerpt struct {
	text string
	// items is how many of the new ones that is, and backlog the lines of a change that it leaves.
	items   int
	backlog []string
	// whole says that all of the source's text is in it.
	whole    bool
	warnings []record.Warning
}

// Prompt is the text that a model is shown of the source. Each item, and each line that differs, is a line.
func (a *Assessed) Prompt() string {
	text := a.excerpt().text
	switch {
	case text != "" || a.Err != nil:
	case len(a.Look.Items) > 0:
		text = prompts.Phrase("nothingNew")
	case !a.has(textField) && a.item == nil:
		text = prompts.Phrase("reached")
	default:
		text = prompts.Phrase("nothing")
	}
	if a.Look.More {
		text += "\n" + prompts.Phrase("morePages")
	}
	if a.Err != nil {
		text = strings.TrimSpace(prompts.Phrase("unreadable", a.Look.Error) + "\n\n" + text)
	}
	return text
}

// Digest is equal for two looks on which a model would pass the same judgement. It stands for all of a text, less its noise.
func (a *Assessed) Digest() string {
	switch {
	case a.Err != nil || a.item != nil || len(a.state.Backlog) > 0:
		return digest(a.Prompt())
	case a.comparesPage():
		return a.state.Compared
	}
	return digest(a.Look.readable())
}

// Change returns what has changed since the text was last handled, whole, for a model. It is empty if nothing has.
func (a *Assessed) Change() string {
	if !a.Changed() {
		return ""
	}
	return strings.TrimSpace(a.change().ForModel())
}

// Text returns all of the source's text, for a model.
func (a *Assessed) Text() string {
	if a.Look.IsPage {
		return change.Brief(a.Look.Text)
	}
	return a.Look.readable()
}

// Capped returns Value with only those new items that the run takes up.
func (a *Assessed) Capped() any {
	if taken := a.excerpt().items; taken < len(a.New) {
		return a.variable(a.New[:taken])
	}
	return a.Value
}

func (a *Assessed) excerpt() excerpt {
	if a.shown != nil {
		return *a.shown
	}
	var e excerpt
	switch {
	case !a.needs.newInPrompt:
		e.items = len(a.New)
	case !a.needs.prompt, a.Spec.Show == manifest.ShowNew && a.item != nil:
		e = a.list(a.New)
	case a.listed():
		e = a.list(slices.Concat(a.Look.Items, without(a.New, a.Look.Items)))
		if e.items < len(a.Look.Items) { // The news goes in front, where it is not cut off for good.
			e = a.list(slices.Concat(a.New, without(a.Look.Items, a.New)))
		}
	default:
		e = a.withNewItems(a.changeAndText())
	}
	e.items = min(e.items, len(a.New))
	a.shown = &e
	return e
}

// tokenCap is the most tokens that a run takes up.
func (a *Assessed) tokenCap() int {
	if a.Spec.MaxTokens == 0 || a.Condensed() {
		return math.MaxInt
	}
	return a.Spec.MaxTokens
}

func (s *Source) line(item Item) string {
	if s.kind.line != nil && s.items == nil {
		return s.kind.line(item)
	}
	return string(item.Data)
}

func (a *Assessed) list(items []Item) excerpt {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = a.line(item)
	}
	e, left := a.take(lines)
	e.items = len(lines) - len(left)
	if len(left) > 0 {
		e.text += "\n" + prompts.Phrase("left", len(left))
	}
	return e
}

// take returns as many lines as the cap allows, and the rest. A first line that does not fit is cut, or it would block the others for good.
func (a *Assessed) take(lines []string) (e excerpt, left []string) {
	if len(lines) == 0 || a.tokenCap() == math.MaxInt {
		return excerpt{text: strings.Join(lines, "\n")}, nil
	}
	if fitting := llm.Fit(lines, a.tokenCap()); fitting > 0 {
		return excerpt{text: strings.Join(lines[:fitting], "\n")}, lines[fitting:]
	}
	cut := record.Warning{Key: "cut", Message: message.New("reading.cutToRation", "tokens", a.Spec.MaxTokens), Occasional: true}
	return excerpt{text: clip(lines[0], a.tokenCap()), warnings: []record.Warning{cut}}, lines[1:]
}

// changeAndText shows what has changed, and then as much of the whole text as the job needs.
func (a *Assessed) changeAndText() excerpt {
	text := a.Text()
	size := llm.Estimate(text)
	lines := a.state.Backlog
	if differing := a.Change(); differing != "" {
		lines = slices.Concat(lines, strings.Split(differing, "\n"))
	}
	if len(a.Look.Items) > 0 && size <= min(backgroundTokens, a.tokenCap()) { // A short checklist is shown as it stands.
		return excerpt{text: text, whole: true}
	}
	var e excerpt
	if len(lines) > 0 {
		e = a.showChange(lines)
	}

	room := math.MaxInt
	switch {
	case a.Spec.MaxTokens > 0:
		room = a.Spec.MaxTokens - llm.Estimate(e.text)
	case a.needs.change && e.text != "" && a.comparesPage() && size > shortPage:
		room = 0
	case a.needs.change:
		room = backgroundTokens
	case a.state.ShownWhole && size > maxRepeated:
		room = maxRepeated
		e.warnings = append(e.warnings, record.Warning{Key: "long", Message: message.New("reading.long", "size", size, "tokens", room), Occasional: true})
	}
	if e.text != "" && (room <= 0 || len(e.backlog) > 0) {
		return e
	}
	e.whole = size <= room
	if !e.whole && a.kind.byImportance != nil {
		text = a.kind.byImportance(text)
	}
	if !e.whole {
		text = clip(text, room)
	}
	if e.text != "" {
		text = e.text + "\n\n" + prompts.Phrase("wholeText") + "\n" + text
	}
	e.text = text
	return e
}

// withNewItems sees to it that no new item of a text is handled unseen, where the text is not shown whole.
func (a *Assessed) withNewItems(e excerpt) excerpt {
	shown := e.text + strings.Join(e.backlog, "\n")
	unseen := slices.IndexFunc(a.New, func(item Item) bool { return !e.whole && !strings.Contains(shown, item.title()) })
	e.items = len(a.New)
	switch {
	case unseen < 0:
	case a.Spec.MaxTokens == 0:
		e.text += "\n\n" + a.list(a.New[unseen:]).text
	case a.Changed():
		e.items = unseen
	default:
		e = a.list(a.New)
	}
	return e
}

func (a *Assessed) showChange(lines []string) excerpt {
	e, left := a.take(lines)
	e.text = prompts.Phrase("change") + "\n" + e.text
	if len(left) > 0 {
		e.text += "\n" + prompts.Phrase("changesLeft", len(left))
	}
	if a.compare == nil {
		e.backlog = left
		return e
	}
	// The change is that of the compared value, and the lines are only an aid.
	value := clip(cond.Format(a.subject), min(a.tokenCap(), 1<<20))
	e.text = prompts.Phrase("compared", a.compare, value) + "\n" + e.text
	return e
}

func clip(text string, tokens int) string {
	if head, cut := llm.Cut(text, tokens); cut {
		return head + "…" + prompts.Phrase("cut")
	}
	return text
}
