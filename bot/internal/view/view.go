// Package view is what commands show, as data. Slack and the terminal each
// render it. Every string is plain text, never markup.
package view

import "github.com/vigil/vigil/jobs/post"

// View is one answer, or the Home tab.
type View []Block

// Block is one of the types in this file.
type Block interface{ block() }

// Heading starts a view or a part of one.
type Heading string

// Text is a paragraph.
type Text string

// Note is a paragraph of less weight: a hint, or what was left out.
type Note string

// Code is shown in a fixed-width font, with its lines as they are.
type Code string

// Fields are labelled values.
type Fields []Field

// Field is one labelled value.
type Field struct{ Label, Value string }

// Entry is one thing in a list: a job, a run, a finding.
type Entry struct {
	Tone    Tone
	Title   string
	Lines   []string
	Buttons []post.Button
}

// Table has short cells in aligned columns.
type Table struct {
	Header []string
	Rows   [][]string
	// Tones, unless nil, has one for each row.
	Tones []Tone
	// Shortens lists the columns whose cells may be cut short, so that the table fits the screen.
	Shortens []int
}

// Bars compares amounts. The largest fills the width.
type Bars []Bar

// Bar is one amount, with the words that state it.
type Bar struct {
	Label  string
	Amount float64
	Words  string
}

// Chart is one number over time. Where it cannot be drawn, it is a line of block characters.
type Chart post.Chart

// Tone says at a glance how an entry stands.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Quiet
	Waiting
	Warning
	Bad
)

func (Heading) block() {}
func (Text) block()    {}
func (Note) block()    {}
func (Code) block()    {}
func (Fields) block()  {}
func (Entry) block()   {}
func (Table) block()   {}
func (Bars) block()    {}
func (Chart) block()   {}
