package jobs

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// OwnerTurn is an owner's turn, as the tools that a Host adds see it.
type OwnerTurn struct {
	Owner, Channel, Thread string
	// BeforeEffect must be called, and succeed, before a tool does what must not happen twice.
	BeforeEffect func(context.Context) error
	// Try reads those of the named sources of a job, in a snapshot that need not be in force, which the
	// turn's fetch tool could read, under the same guards. It leaves the others out, and stores nothing.
	// What it returns is outside text.
	Try func(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, sources []string) ([]LookSummary, error)
	// Quote returns outside text in the form that a tool gives it to the model, and guards the rest of the turn as
	// after any such text. written is what the model gave the tool: an address in it does not count as shown.
	Quote func(text, written string) string
}

// Tool is a tool that a Host adds. Package prompts describes it under Name.
type Tool struct {
	Name string
	// Call's error goes back to the model as the result.
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
	// Outside says that others may have written a part of its result; Trusted, that only owners have.
	Outside, Trusted bool
	// MaxTokens raises the usual cap on its result.
	MaxTokens int
}

// Hear stores a person's message, to be answered in its turn. Hearing one again does nothing.
// An earlier turn of the session stops waiting for consent, since this one is held up behind it.
func (cs Conversations) Hear(ctx context.Context, turn store.Turn) error {
	turn.At, turn.Waiting = cs.engine.Now(), true
	var withdrawn bool
	err := cs.engine.Change(ctx, func(w *store.Tx) { withdrawn = w.AddTurn(turn) && w.WithdrawCalls(turn.Session, turn.At) })
	if s := cs.engine.server.Load(); s != nil && withdrawn {
		s.desk.Decided.Send()
	}
	return err
}

// hostTools returns the Host's tools for an owner's DM or, with a job, for the thread of its post.
func (s *Server) hostTools(turn store.Turn, toolset *tool.Toolset, job string) []agent.Tool {
	owner := OwnerTurn{Owner: turn.Speaker, Channel: turn.Channel, Thread: turn.Thread, BeforeEffect: toolset.BeforeEffect, Quote: toolset.Quote}
	owner.Try = func(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, sources []string) ([]LookSummary, error) {
		return s.services.LookAsFetch(ctx, toolset, snapshot, job, job.SourcesNamed(sources))
	}
	var added []Tool
	if job == "" && s.host.OwnerTools != nil {
		added = s.host.OwnerTools(owner)
	} else if job != "" && s.host.ThreadTools != nil {
		added = s.host.ThreadTools(owner, job)
	}
	tools := make([]agent.Tool, len(added))
	for i, each := range added {
		tools[i] = each.inToolset(toolset)
	}
	return tools
}

// inToolset returns the tool as a turn calls it, with the toolset told what it has shown.
func (t Tool) inToolset(toolset *tool.Toolset) agent.Tool {
	inTurn := agent.NewTool(t.Name, func(ctx context.Context, arguments json.RawMessage) (string, error) {
		if arguments == nil {
			arguments = json.RawMessage("{}")
		}
		result, err := t.Call(ctx, arguments)
		if err == nil && t.Trusted {
			toolset.Trail.Show(result)
		}
		return result, err
	})
	inTurn.MaxTokens = t.MaxTokens
	if t.Outside {
		return toolset.Outside(inTurn)
	}
	return inTurn
}
