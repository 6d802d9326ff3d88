package source

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/source/change"
	"github.com/vigil/vigil/jobs/text/plain"
)

// State is what a source remembers between runs. It is stored as JSON.
type State struct {
	// Signature and Identity are the source's when the rest was seen.
	Signature string `json:"signature"`
	Identity  string `json:"identity,omitempty"`
	// Resync, unless nil, says that another release has written the state.
	Resync *Resync `json:"resync,omitempty"`

	// Compared is a digest of the latest look, taken by the expression Compare of what Reader made of it.
	Compare  string `json:"compare,omitempty"`
	Reader   string `json:"reader,omitempty"`
	Compared string `json:"compared,omitempty"`
	Changed  bool   `json:"changed,omitempty"`
	// Previous is the look as last handled, or as first seen. Latest is the text of a page's latest look, where that is another.
	Previous *Look           `json:"previous,omitempty"`
	Latest   *change.Version `json:"latest,omitempty"`
	Noise    change.Noise    `json:"noise,omitzero"`
	// ShownWhole says that a model has been shown all of the text once.
	ShownWhole bool `json:"shownWhole,omitempty"`
	// Backlog holds the lines of a change for which maxTokens has left no room yet.
	Backlog []string `json:"backlog,omitempty"`

	// Answer is the latest page with no change waiting, by which a new reader compares like with like.
	// It is stored apart, and is set only where it is to be saved, or WantsAnswer has asked for it.
	// Kept is the digest of the one that is stored.
	Answer *Answer `json:"-"`
	Kept   string  `json:"kept,omitempty"`

	Memo    Memo    `json:"memo,omitzero"`
	Backoff backoff `json:"backoff,omitzero"`
	Session Session `json:"session,omitzero"`
	// CertificateExpires is that of the latest look that reached the server.
	CertificateExpires time.Time `json:"certificateExpires,omitzero"`

	// Listed says that the first look at the items has been taken.
	Listed  bool      `json:"listed,omitempty"`
	Waiting []waiting `json:"waiting,omitempty"`
	// Old holds the ids of the items that are not news, and Aliases their aliases, oldest first.
	Old     []string `json:"old,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	// Samples are digests of a few recent items, by which the list is known at another address.
	Samples []string `json:"samples,omitempty"`
	// Longest is the most items that one look has had. That many are remembered,
	// and maxDeparted more, so that an empty or short answer forgets nothing.
	Longest int `json:"longest,omitempty"`
	// Left is how much news the latest run left waiting, and Growths how often that has grown since there was none.
	Left    int `json:"left,omitempty"`
	Growths int `json:"growths,omitempty"`
}

// Encode returns the state as it is stored.
func (st State) Encode() json.RawMessage {
	data, _ := plain.JSON(st) // It is made of texts, times and valid JSON.
	return data
}

// DecodeState reads what Encode wrote. Nothing gives the zero State.
func DecodeState(stored json.RawMessage) (state State) {
	_ = json.Unmarshal(stored, &state)
	return state
}

// ForReading returns the part of a state that Read needs.
func (s *Source) ForReading(state State) State {
	state = s.current(state)
	return State{Signature: state.Signature, Identity: state.Identity, Reader: state.Reader, Listed: state.Listed, Memo: state.Memo, Session: state.Session}
}

func (s *Source) readerDigest() string { return digest(fmt.Sprintf("%q", s.reader)) }

// WantsAnswer reports whether Assess needs the state's Answer, since the source now reads or compares its page in another way.
func (s *Source) WantsAnswer(state State) bool {
	return state.Kept != "" && state.Signature == s.Signature() && (state.Reader != s.readerDigest() || state.Compare != s.Spec.Compare)
}

// current returns as much of a stored state as still applies to the source's keys.
func (s *Source) current(state State) State {
	signature, identity, reader := s.Signature(), s.identity(), s.readerDigest()
	if state.Resync != nil && state.Signature == "" { // It could not record them.
		state.Signature, state.Identity, state.Reader = signature, identity, reader
	}
	if state.Signature != signature {
		moved := State{Signature: signature, Identity: identity, Reader: reader, Compare: s.Spec.Compare}
		if state.Identity == identity { // It may be the same list at another address.
			moved.Old, moved.Aliases, moved.Samples, moved.Longest = state.Old, state.Aliases, state.Samples, state.Longest
			if !s.kind.guarded {
				moved.Waiting = state.Waiting
			}
		}
		return moved
	}
	if state.Reader != reader {
		state.Memo.ETag, state.Memo.Modified, state.Memo.Items = "", "", nil
	}
	if state.Reader != reader || state.Compare != s.Spec.Compare {
		state.Reader, state.Compare = reader, s.Spec.Compare
		state.Compared, state.Changed, state.Previous, state.Latest, state.Backlog = "", false, nil, nil, nil
	}
	return state
}

// Unhandled returns the state after a run that handled nothing: the news stays news.
func (a *Assessed) Unhandled() State { return a.toStore(a.state) }

// Handled returns the state after a run that passed `when` and finished. Only news that the manifest caps stays news.
func (a *Assessed) Handled() State {
	state, shown := a.state, a.excerpt()
	state.retire(func(place int, _ *waiting) bool { return place < shown.items })
	if a.compared {
		state.Backlog, state.Changed = shown.backlog, len(shown.backlog) > 0
		state.ShownWhole = state.ShownWhole || shown.whole
		if state.Previous == nil || a.Changed() || a.compare != nil {
			state.Previous, state.Latest = a.asPrevious(), nil
		}
	}
	left := len(state.Waiting) + len(state.Backlog)
	switch {
	case left == 0:
		state.Growths = 0
	case left > state.Left:
		state.Growths++
	}
	state.Left = left
	return a.toStore(state)
}

// Rejected returns the state after the model failed on what it was shown, and the items that this
// dead-letters. lines, unless nil, are the only ones of the source's prompt that it was shown.
func (a *Assessed) Rejected(lines map[string]bool) (State, []Item) {
	state, shown := a.state, a.excerpt().items
	dead := state.retire(func(place int, w *waiting) bool {
		if place < shown && a.needs.prompt && (lines == nil || lines[a.line(w.Item)]) {
			w.Rejections++
		}
		return w.Rejections >= MaxRejections
	})
	return a.toStore(state), dead
}

// toStore bounds the line of items, and adds the page if that is to be kept.
func (a *Assessed) toStore(state State) State {
	state.Waiting = state.Waiting[:state.storable()]
	state.Answer = nil
	if a.Err == nil && a.Look.Answer != nil && state.Previous != nil && !state.Changed && !a.listed() {
		if sum := a.Look.Answer.digest(); sum != state.Kept {
			state.Answer, state.Kept = a.Look.Answer, sum
		}
	}
	return state
}
