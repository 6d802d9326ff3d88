// Package reuse lets a model's silence stand, with no model, for as long as all that
// it rested on stays the same: the prompt, and the result of each call that it made.
package reuse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/scope"
)

const (
	// maxCalls and maxArgumentBytes bound what is kept. A turn past either is not reused.
	maxCalls, maxArgumentBytes = 64, 32 << 10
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

func fingerprintOf(result string, err error) string {
	return Fingerprint(result, fmt.Sprint(err))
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

// Covers reports whether the silence was of this prompt, and still lasts.
func (s *Silence) Covers(prompt string, now time.Time) bool {
	return s != nil && s.Prompt == prompt && !now.Before(s.Since) && now.Before(s.Until)
}

// Stands makes the calls again, in order, and stops at the first whose result differs.
// The tools must be a fresh turn's own, so that every guard of the first call holds again.
func (s *Silence) Stands(ctx context.Context, tools []agent.Tool) bool {
	for _, call := range s.Calls {
		arguments := json.RawMessage(call.Arguments)
		at := slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == call.Tool })
		if at < 0 || !reads(tools[at], arguments) {
			return false
		}
		if fingerprintOf(tools[at].Call(ctx, arguments)) != call.Result || ctx.Err() != nil {
			return false
		}
	}
	return true
}

func reads(tool agent.Tool, arguments json.RawMessage) bool {
	return tool.Reads != nil && tool.Reads(arguments)
}

// Subjects says in a few words what each call looked at, each once.
func (s *Silence) Subjects() []string {
	var subjects []string
	for _, call := range s.Calls {
		var about struct{ URL, Query, Path, Command, Key string }
		_ = json.Unmarshal([]byte(call.Arguments), &about) // Other arguments leave the tool's name alone.
		subject, _ := llm.Cut(cmp.Or(about.URL, about.Query, about.Path, about.Command, about.Key, call.Tool), 40)
		if !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// Recording notes the calls of one turn.
type Recording struct {
	calls []Call
	bytes int
	// spoiled says that a call may have written something.
	spoiled bool
}

// Record returns the tools, made to note each call.
func (r *Recording) Record(tools []agent.Tool) []agent.Tool {
	recorded := slices.Clone(tools)
	for i, tool := range tools {
		recorded[i].Call = func(ctx context.Context, arguments json.RawMessage) (string, error) {
			result, err := tool.Call(ctx, arguments)
			r.calls = append(r.calls, Call{Tool: tool.Name, Arguments: string(arguments), Result: fingerprintOf(result, err)})
			r.bytes += len(arguments)
			r.spoiled = r.spoiled || !reads(tool, arguments)
			return result, err
		}
	}
	return recorded
}

// Calls returns the turn's calls, and reports whether they may be made again.
func (r *Recording) Calls() (calls []Call, repeatable bool) {
	return r.calls, !r.spoiled && len(r.calls) <= maxCalls && r.bytes <= maxArgumentBytes
}
