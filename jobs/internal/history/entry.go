// Package history keeps what runs have read, and answers from it: what another
// manifest would have posted, and what became of some words.
package history

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// entry is one attempt at a run: its inputs, and what came of them.
type entry struct {
	run.Inputs
	// Subjects has the source.Source.Subject of each look, by its name.
	Subjects map[string]string `json:"subjects,omitempty"`
	JobOwner string            `json:"jobOwner"`
	Privacy  record.Privacy    `json:"privacy,omitempty"`
	// Manifest is the fingerprint of a job that has an alert.
	Manifest string `json:"manifest,omitempty"`
	// Timing is the timingOf the job.
	Timing    string          `json:"timing,omitempty"`
	Downtimes []store.Stretch `json:"downtimes,omitempty"`

	Verdict record.Verdict `json:"verdict"`
	Posts   []string       `json:"posts,omitempty"`
	// Shown is what a model was given, Items are those that `items` took out of JSON, by source, and Dropped those that a filter left out.
	Shown   string                   `json:"shown,omitempty"`
	Items   map[string][]source.Item `json:"items,omitempty"`
	Dropped []json.RawMessage        `json:"dropped,omitempty"`

	// past is Inputs.Past as JSON. Only the first run of a replay needs it, so it is decoded apart.
	past    []byte
	retried bool
}

// timingOf changes with all that can move a job's slots.
func timingOf(job *workspace.Job) string {
	if job.Schedule == nil {
		return ""
	}
	return job.Schedule.Key() + job.Schedule.DaysKey()
}

func entryOf(r *run.Run, result run.Result) entry {
	e := entry{Inputs: r.Inputs, JobOwner: r.Record.Owner, Privacy: r.Record.Privacy, Verdict: result.Verdict, Shown: result.Shown()}
	e.Subjects, e.Items = map[string]string{}, map[string][]source.Item{}
	e.Trace, e.Record.Verdict, e.Downtimes = result.Trace, record.Verdict{}, r.Past.Progress.Downtimes
	e.Timing = timingOf(r.Job)
	if r.Job.Spec.Alert != nil {
		e.Manifest = r.Job.Fingerprint()
	}
	for _, p := range result.Posts() {
		e.Posts = append(e.Posts, p.Text)
	}
	for _, look := range result.Seen {
		e.Subjects[look.Name] = look.Subject()
		if look.Spec.Items != "" {
			for _, item := range look.Look.Items {
				e.Items[look.Name] = append(e.Items[look.Name], source.Item{Data: item.Data})
			}
		}
		for _, item := range look.Dropped {
			e.Dropped = append(e.Dropped, item.Data)
		}
	}
	return e
}

// mayBeShownTo reports whether a viewer may see the entry. The viewer "" has the database anyway.
func (e entry) mayBeShownTo(viewer string) bool {
	return viewer == "" || e.Privacy == record.Public || viewer == e.JobOwner
}

// forReplay returns the part of a memo that does not only serve the next request, as cached items do.
func forReplay(memo source.Memo) source.Memo { return source.Memo{HadText: memo.HadText} }

// encode returns the entry as parts, each after its length: the entry, its past, and then each page as
// it came, so that a page compresses against an earlier version of itself. It changes nothing in the run.
func (e entry) encode(env *secret.Env) []byte {
	past := e.Past
	past.Series, past.Sources = nil, maps.Clone(past.Sources)
	for name, state := range past.Sources {
		state.Memo = forReplay(state.Memo)
		past.Sources[name] = state.WithoutCookies()
	}
	var pages [][]byte
	e.Past, e.Looks = run.Past{}, maps.Clone(e.Looks)
	for _, name := range slices.Sorted(maps.Keys(e.Looks)) {
		look := e.Looks[name].WithoutCookies()
		look.Memo = forReplay(look.Memo)
		if look.Answer != nil {
			head := *look.Answer
			pages, head.Body, look.Answer = append(pages, head.Body), nil, &head
		}
		e.Looks[name] = look
	}
	var content []byte
	for _, part := range append([][]byte{env.RedactJSON(plainJSON(e)), plainJSON(past)}, pages...) {
		content = append(binary.AppendUvarint(content, uint64(len(part))), part...)
	}
	return content
}

// plainJSON leaves <, > and & as they are, so that an item comes back byte for byte.
func plainJSON[T any](value T) []byte {
	data, _ := plain.JSON(value) // If it fails, the input reads as a damaged one.
	return data
}

var errDamaged = errors.New("a stored input is damaged")

func decode(content []byte) (e entry, err error) {
	next := func() []byte {
		length, width := binary.Uvarint(content)
		if width <= 0 || length > uint64(len(content)-width) {
			err = errDamaged
			return nil
		}
		part := content[width:][:length]
		content = content[width+len(part):]
		return part
	}
	if json.Unmarshal(next(), &e) != nil {
		return e, errDamaged
	}
	e.past = next()
	for _, name := range slices.Sorted(maps.Keys(e.Looks)) {
		if answer := e.Looks[name].Answer; answer != nil {
			answer.Body = next()
		}
	}
	return e, err
}
