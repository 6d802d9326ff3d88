package source

import (
	"slices"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/text/plain"
)

// Summary says in a few words what the source gave.
func (a *Assessed) Summary() message.Message {
	if a.Err != nil {
		return message.New("reading.unreadable", "error", a.Err)
	}
	var parts []message.Message
	if a.Look.Status != 0 {
		parts = append(parts, message.New("reading.status", "status", a.Look.Status))
	}
	switch {
	case len(a.Look.Items) > 0 || a.listed():
		parts = append(parts, message.New("reading.items", "count", len(a.Look.Items)))
	case a.has(textField):
		parts = append(parts, message.New("reading.bytes", "size", len(a.Look.Text)))
	default:
		parts = append(parts, message.New("reading.reached"))
	}
	if a.needs.certificate && a.Look.Certificate != nil {
		parts = append(parts, message.New("reading.certificate", "days", a.Look.Certificate.DaysLeft))
	}
	if a.needs.new {
		parts = append(parts, message.New("reading.new", "count", len(a.New)))
	}
	if a.Changed() {
		parts = append(parts, message.New("reading.changed"))
	}
	if a.Look.More {
		parts = append(parts, message.New("reading.more"))
	}
	return message.Clauses(message.List(parts...), message.Clauses(a.Remarks()...))
}

// Remarks say, for the record of the run, what a good look has ignored or could not make out.
func (a *Assessed) Remarks() []message.Message {
	if a.Err != nil {
		return nil
	}
	remarks := slices.Clone(a.Look.Remarks)
	if a.expired > 0 {
		remarks = append(remarks, message.New("reading.expired", "count", a.expired))
	}
	if a.comparesPage() {
		remarks = append(remarks, a.pages.ignoredIn(a.Look.version(), a.state.Noise))
	}
	if options, _ := a.pageKeys(); len(options.Ignore) > 0 {
		remarks = append(remarks, message.New("reading.ignores", "selectors", post.InlineList(options.Ignore)))
	}
	return slices.DeleteFunc(remarks, message.Message.IsZero)
}

// Warnings say what the source has left unread or unshown. handled says whether the run has handled its news.
func (a *Assessed) Warnings(handled bool) []record.Warning {
	// growthsToTell is how often a line of news must grow before it counts as falling behind.
	const growthsToTell = 3
	warnings, state := slices.Clone(a.Look.Warnings), a.state
	var taken int
	if handled {
		warnings, state, taken = append(warnings, a.excerpt().warnings...), a.Handled(), a.excerpt().items
	}
	if state.Growths >= growthsToTell {
		warnings = append(warnings, record.Warning{Key: "behind", Message: message.New("reading.behind", "count", state.Left)})
	}
	if rest := (State{Waiting: a.state.Waiting[taken:]}); rest.storable() < len(rest.Waiting) {
		warnings = append(warnings, record.Warning{Key: "full", Message: message.New("reading.full", "count", rest.storable())})
	}
	for i, w := range warnings {
		warnings[i].Key, warnings[i].Message = a.Name+" "+w.Key, message.New("reading.ofSource", "name", a.Name, "what", w.Message)
	}
	return warnings
}

// Sample is the start of what the source gave, on one line.
func (a *Assessed) Sample() string {
	if a.listed() && len(a.Look.Items) > 0 {
		return a.Look.Items[0].Sample()
	}
	return sample(a.Look.Text)
}

// Sample is the start of the item, on one line.
func (i Item) Sample() string { return sample(string(i.Data)) }

func sample(text string) string {
	const tokens = 50
	return plain.Line(llm.Shorten(text, tokens))
}
