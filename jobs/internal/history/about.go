package history

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// Fate is what became of words that a run saw.
type Fate string

// The fates.
const (
	Posted Fate = "posted"
	// LeftOut was shown to a model, which did not pass it on.
	LeftOut Fate = "leftOut"
	// Filtered was dropped by a source's filter, or lay outside the part of a page that is read.
	Filtered Fate = "filtered"
	// Stopped was in a run that a condition, a rule of delivery or a failure ended.
	Stopped Fate = "stopped"
	// Unused was in a run that went through without taking it up, as when it was not new.
	Unused Fate = "unused"
)

// Sighting is a stretch of runs that saw some words, and did the same with them.
type Sighting struct {
	Job string `json:"job"`
	// At is the first of the Runs.
	At   time.Time `json:"at"`
	Runs int       `json:"runs"`
	// Text is the item or the line that has the words. It is outside text.
	Text string `json:"text"`
	Fate Fate   `json:"fate"`
	// Verdict is that of the first run.
	record.Verdict
}

// Words says what became of the words.
func (s Sighting) Words() message.Message {
	switch s.Fate {
	case Posted:
		return message.New("about.posted")
	case LeftOut:
		return message.New("about.leftOut")
	case Filtered:
		return message.New("about.filtered")
	case Stopped:
		return message.New("about.stopped", "explanation", s.Detail.Message)
	}
	return message.New("about.unused")
}

// Sightings are what a job's history holds of some words.
type Sightings struct {
	// From is the first run that was searched, or zero if none is kept.
	From      time.Time  `json:"from,omitzero"`
	Sightings []Sighting `json:"sightings"`
	Damaged   int        `json:"damaged,omitempty"`
}

// About searches a job's inputs for the items and lines that have all of the words, in any case. viewer is as in Options.
func About(ctx context.Context, db *store.DB, snapshot *workspace.Snapshot, job *workspace.Job, viewer, words string, now time.Time) (Sightings, error) {
	found := Sightings{Sightings: []Sighting{}}
	ids, err := idsOf(ctx, db, snapshot, job.ID, time.Time{}, now)
	q := query(strings.Fields(strings.ToLower(words)))
	if err != nil || len(q) == 0 {
		return found, err
	}
	// latest has the place of each text's latest sighting.
	latest := map[string]int{}
	rd := reader{db: db, job: job.ID}
	err = rd.each(ctx, ids, func(e entry) bool {
		if !e.mayBeShownTo(viewer) {
			return true
		}
		found.From = cmp.Or(found.From, e.Now.In(job.Zone))
		for _, s := range e.sightings(q) {
			at, seen := latest[s.Text]
			// What has been dealt with stays in a feed for a while, and that is no new fate.
			if seen && (found.Sightings[at].Fate == s.Fate || found.Sightings[at].wasHandled() && !s.wasHandled()) {
				found.Sightings[at].Runs++
				continue
			}
			s.Job, s.At, s.Runs, s.Verdict = job.ID, e.Now.In(job.Zone), 1, e.Verdict
			latest[s.Text], found.Sightings = len(found.Sightings), append(found.Sightings, s)
		}
		return true
	})
	found.Damaged = rd.damaged
	return found, err
}

func (s Sighting) wasHandled() bool { return s.Fate == Posted || s.Fate == LeftOut }

// query is words in lower case.
type query []string

func (q query) isIn(text string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(q, func(word string) bool { return !strings.Contains(text, word) })
}

// lineOf returns the start of the first line that has all of the words, or else the surroundings of the first word.
func (q query) lineOf(text string) string {
	const before, length = 60, 200
	for line := range strings.Lines(text) {
		if q.isIn(line) {
			text = line
			break
		}
	}
	lower := strings.ToLower(text)
	at := utf8.RuneCountInString(lower[:max(strings.Index(lower, q[0]), 0)])
	runes := []rune(text)
	start := min(max(at-before, 0), len(runes))
	return plain.Line(string(runes[start:min(start+length, len(runes))]))
}

// sightings returns where the entry has the words, with only Text and Fate set.
func (e entry) sightings(q query) (found []Sighting) {
	const maxPerRun = 5
	add := func(text string, fate Fate) {
		if len(found) < maxPerRun && !slices.ContainsFunc(found, func(s Sighting) bool { return s.Text == text }) {
			found = append(found, Sighting{Text: text, Fate: fate})
		}
	}
	for _, data := range e.Dropped {
		if q.isIn(string(data)) {
			add(source.Item{Data: data}.Headline(), Filtered)
		}
	}
	anyDropped := len(found) > 0
	for _, name := range slices.Sorted(maps.Keys(e.Looks)) {
		look, before := e.Looks[name], len(found)
		for _, item := range slices.Concat(look.Items, e.Items[name]) {
			if q.isIn(string(item.Data)) {
				add(item.Headline(), e.fateOf(q, false))
			}
		}
		switch text := readable(cmp.Or(look.Text, string(look.JSON))); {
		case len(found) > before:
		case q.isIn(text):
			if fate := e.fateOf(q, false); !anyDropped || fate == Posted || fate == LeftOut {
				add(q.lineOf(text), fate)
			}
		case look.Answer != nil && !anyDropped && q.isIn(string(look.Answer.Body)):
			add(strings.Join(q, " "), Filtered)
		}
	}
	if event := readable(e.Record.Event); q.isIn(event) {
		add(q.lineOf(event), e.fateOf(q, false))
	}
	for _, call := range e.Trace.Calls {
		if call.Outside && q.isIn(call.Output.Text) {
			add(q.lineOf(call.Output.Text), e.fateOf(q, e.Shown != ""))
		}
	}
	return found
}

// fateOf says what the run did with words that it had read. shown says that a model is known to have seen them.
func (e entry) fateOf(q query, shown bool) Fate {
	wentThrough := len(e.Posts) > 0 || e.Verdict.Reason == record.Model && e.Verdict.Outcome == record.Silent
	switch {
	case slices.ContainsFunc(e.Posts, q.isIn):
		return Posted
	case !wentThrough:
		return Stopped
	case shown || q.isIn(readable(e.Shown)):
		return LeftOut
	}
	return Unused
}

// escapes matches a run of JSON's escapes, in which many services write Chinese.
var escapes = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+`)

func readable(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escaped string) string {
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &escaped) // The pattern matches only what decodes.
		return escaped
	})
}
