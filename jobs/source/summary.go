package source

import (
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// Summary says in a few words what the source gave.
func (r *Assessed) Summary() message.Message {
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
	if r.Look.More {
		parts = append(parts, message.New("reading.more"))
	}
	return message.List(parts...)
}

// Caveat says what a good look left unseen, for the record of the run. It is zero if there is nothing.
func (r *Assessed) Caveat() message.Message {
	if r.Err != nil || !r.Look.More {
		return message.Message{}
	}
	return message.New("reading.moreCaveat", "name", r.Name)
}

// Sample is the start of what the source gave, on one line.
func (r *Assessed) Sample() string {
	if r.listed() && len(r.Look.Items) > 0 {
		return r.Look.Items[0].Sample()
	}
	return sample(r.Look.Text)
}

// Sample is the start of the item, on one line.
func (i Item) Sample() string { return sample(string(i.Data)) }

func sample(text string) string {
	const tokens = 50
	return strings.Join(strings.Fields(clip(text, tokens)), " ")
}
