package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/source"
)

// Call is one call of a tool, and what came back.
type Call struct {
	Tool      string       `json:"tool"`
	Arguments string       `json:"arguments"`
	Output    agent.Output `json:"output"`
	Failure   *fault.Error `json:"failure,omitempty"`
	// Repeatable says that it has changed nothing, and Outside that it has read from outside the turn.
	Repeatable bool `json:"repeatable,omitempty"`
	Outside    bool `json:"outside,omitempty"`
}

func (c Call) key() string { return agent.CallKey(c.Tool, json.RawMessage(c.Arguments)) }

// ForReuse returns the call with a digest in place of its result.
func (c Call) ForReuse() reuse.Call {
	digest := reuse.Fingerprint(cmp.Or(c.Output.Digest, c.Output.Text))
	if c.Failure != nil {
		digest = reuse.Fingerprint(c.Failure.Cause)
	}
	return reuse.Call{Tool: c.Tool, Arguments: c.Arguments, Result: digest}
}

// errNotKept is the result of a call for which a replay has no input.
var errNotKept = errors.New("not run: this is a replay, and no result of this call was kept")

// Reads is what the tools of one run have read. Nothing is read twice to see whether a
// silence stands and then for the model, since an inbox or a queue would not give it again.
type Reads struct {
	// Kept, with Offline, stands in for the world in a replay.
	Kept    []Call
	Offline bool
	// Made has each call that has reached the world, and Shown each that the model has made, in order.
	Made, Shown []Call
	// Pages has each page that was fetched, by its address.
	Pages map[string]*source.Assessed

	// repeating says that calls are being made with no model. held has their results, until the model asks for them.
	repeating bool
	held      []Call
}

// through returns a tool whose calls go through r.
func (r *Reads) through(tool agent.Tool, outside bool) agent.Tool {
	call := tool.Call
	tool.Call = func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
		c := Call{Tool: tool.Name, Arguments: string(arguments), Repeatable: tool.Reads(arguments), Outside: outside}
		if at := indexOf(r.held, c); at >= 0 {
			c = r.held[at]
			r.held = slices.Delete(r.held, at, at+1)
		} else if r.Offline && outside {
			c = r.kept(c)
		} else {
			output, err := call(ctx, arguments)
			c.Output, c.Failure = output, fault.Flatten(err)
			r.Made = append(r.Made, c)
		}
		if r.repeating {
			r.held = append(r.held, c)
		} else {
			r.Shown = append(r.Shown, c)
		}
		return c.Output, c.Failure.AsError()
	}
	return tool
}

func indexOf(calls []Call, like Call) int {
	return slices.IndexFunc(calls, func(c Call) bool { return c.key() == like.key() })
}

func (r *Reads) kept(c Call) Call {
	if at := indexOf(r.Kept, c); at >= 0 {
		return r.Kept[at]
	}
	c.Failure = fault.Flatten(errNotKept)
	return c
}

// Repeat makes an earlier turn's call again with no model, and returns a digest of its result, or "" if it
// cannot be made. The tools must be a fresh toolset's, so that every guard of the first call holds again.
func (r *Reads) Repeat(ctx context.Context, tools []agent.Tool, earlier reuse.Call) string {
	c := Call{Tool: earlier.Tool, Arguments: earlier.Arguments}
	at := slices.IndexFunc(tools, func(t agent.Tool) bool { return t.Name == c.Tool })
	if at < 0 && r.Offline { // A replay has no MCP server to list its tools.
		return r.kept(c).ForReuse().Result
	}
	if at < 0 || !tools[at].Reads(json.RawMessage(c.Arguments)) {
		return ""
	}
	r.repeating = true
	_, _ = tools[at].Call(ctx, json.RawMessage(c.Arguments)) // The result is held.
	r.repeating = false
	if ctx.Err() != nil {
		return ""
	}
	return r.held[len(r.held)-1].ForReuse().Result
}

// Unclaimed returns the results that Repeat has read and the model has not asked for, and forgets them.
func (r *Reads) Unclaimed() []Call {
	held := r.held
	r.held = nil
	return held
}
