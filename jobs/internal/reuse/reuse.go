// Package reuse lets a model's silence stand, with no model, for as long as all that
// it rested on stays the same: the prompt, and the result of each call that it made.
package reuse

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/scope"
)

const (
	// maxCalls and maxArgumentBytes bound what is kept. A turn past either is not reused.
	maxCalls, maxArgumentBytes = 64, 32 << 10
	// maxPassed is how many changes that the model has passed over are remembered.
	maxPassed = 16
)

// Silence is a turn that ended silent. It is stored as JSON.
type Silence struct {
	// Prompt is the Fingerprint of what the model was given.
	Prompt string `json:"prompt"`
	Calls  []Call `json:"calls,omitempty"`
	// It stands from Since to just before Until.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Text and Values are the turn's result, for the jobs that run after it.
	Text   string `json:"text,omitempty"`
	Values []any  `json:"values,omitempty"`
}

// Call is one reading call of a tool, with a digest of what came back.
type Call struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
}

// Fingerprint stands for values, which must encode as JSON.
func Fingerprint(values ...any) string {
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(values) // A hash takes any write.
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// Ends returns until when a silence may stand: for at most so long, never past midnight in
// now's zone, and no later than the model has said, if it has.
func Ends(now time.Time, longest time.Duration, said time.Time) time.Time {
	ends := []time.Time{now.Add(longest), scope.Midnight(scope.Midnight(now).Add(36 * time.Hour))}
	if !said.IsZero() {
		ends = append(ends, said)
	}
	return slices.MinFunc(ends, time.Time.Compare)
}

// Memory is the silences of one job. It is stored as JSON.
type Memory struct {
	// Silence is the one that rests on the latest results.
	Silence
	// Passed are the changes on which the model has stayed silent, oldest first.
	Passed []Passed `json:"passed,omitempty"`
}

// Passed is a silence on a change: from the results that From stands for, to the silence's own.
type Passed struct {
	From string  `json:"from"`
	To   Silence `json:"to"`
}

func (s Silence) results() string { return Fingerprint(s.Prompt, s.Calls) }

// Standing returns the memory with a silence that stands as its latest, or nil if none does. One stands if it is of this prompt,
// still lasts, and each of its calls gives what it did. repeat makes a call and digests its result, and is asked once for each.
func (m *Memory) Standing(prompt string, now time.Time, repeat func(Call) string) *Memory {
	if m == nil {
		return nil
	}
	candidates := []Silence{m.Silence}
	for _, p := range m.Passed {
		if p.From == m.results() {
			candidates = append(candidates, p.To)
		}
	}
	results := map[Call]string{}
	differs := func(c Call) bool {
		asked := Call{Tool: c.Tool, Arguments: c.Arguments}
		if _, made := results[asked]; !made {
			results[asked] = repeat(asked)
		}
		return results[asked] != c.Result
	}
	for _, s := range candidates {
		if s.Prompt == prompt && !now.Before(s.Since) && now.Before(s.Until) && !slices.ContainsFunc(s.Calls, differs) {
			return &Memory{Silence: s, Passed: m.Passed}
		}
	}
	return nil
}

// After returns the memory once the model has stayed silent anew. It is nil if that silence is too large to keep. m may be nil.
func (m *Memory) After(s Silence) *Memory {
	size := 0
	for _, c := range s.Calls {
		size += len(c.Arguments)
	}
	if len(s.Calls) > maxCalls || size > maxArgumentBytes {
		return nil
	}
	if m == nil {
		return &Memory{Silence: s}
	}
	passed := slices.DeleteFunc(slices.Clone(m.Passed), func(p Passed) bool { return !p.To.Until.After(s.Since) })
	if from := m.results(); from != s.results() {
		passed = append(passed, Passed{From: from, To: s})
	}
	return &Memory{Silence: s, Passed: passed[max(len(passed)-maxPassed, 0):]}
}

// Subject says in a few words what the call looks at.
func (c Call) Subject() string {
	var about struct{ URL, Query, Path, Command, Key string }
	_ = json.Unmarshal([]byte(c.Arguments), &about) // Other arguments leave the tool's name alone.
	subject, _ := llm.Cut(cmp.Or(about.URL, about.Query, about.Path, about.Command, about.Key, c.Tool), 40)
	return subject
}
