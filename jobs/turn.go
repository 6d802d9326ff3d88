package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// secondTry is how long a person is kept waiting for one more try after a passing fault.
const secondTry = 2 * time.Second

// OwnerTurn is a turn in an owner's DM, as the tools that a Host adds see it.
type OwnerTurn struct {
	Owner, Channel, Thread string
	// BeforeEffect must be called, and succeed, before a tool does what must not happen twice.
	BeforeEffect func(context.Context) error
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
func (e *Engine) Hear(ctx context.Context, turn store.Turn) error {
	turn.Text, turn.At, turn.Waiting = e.Snapshot().Env.Hide(turn.Text), e.Now(), true
	var fresh bool
	if err := e.Change(ctx, func(w *store.Tx) { fresh = w.AddTurn(turn) }); err != nil {
		return err
	}
	if s := e.server.Load(); s != nil && fresh {
		s.asks.withdraw(turn.Session, turn.TS)
	}
	return nil
}

// answer is a person's turn from start to end. They always get a reply, if only to say what went wrong.
func (s *Server) answer(ctx context.Context, id int64) error {
	c := &chat{Server: s, snapshot: s.Snapshot()}
	err := s.write(ctx, func(w *store.Tx) {
		if c.turn, _ = w.Turn(id); c.turn.Waiting {
			c.turn.Starts++
			c.turn.Waiting = c.snapshot.Settings.Admits(c.turn.Speaker)
			w.SaveTurn(c.turn)
		}
	})
	if err != nil || !c.turn.Waiting {
		return err
	}
	if s.host.Working != nil {
		defer s.host.Working(ctx, c.turn.Channel, c.turn.TS)()
	}
	var text string
	if c.turn.Effects || c.turn.Starts > maxRestarts {
		err = &fault.Error{Cause: "I was stopped in the middle of it, and a part may have been done", Cure: "ask again for whatever is missing"}
	} else {
		text, err = c.think(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return nil // cut off by the server's end; the next one resumes it
	}
	if store.Failed(err) && !c.turn.Effects {
		return err // it is offered again
	}
	if err := s.persist(ctx, func(w *store.Tx) { c.commit(w, text, err) }); err != nil {
		return err
	}
	s.wantUpkeep(c.turn.Session, c.snapshot.Settings.Chat.ContextTokens, nil)
	return nil
}

func (c *chat) think(ctx context.Context) (string, error) {
	settings := c.snapshot.Settings
	account := &meter.Account{Meter: c.meter, Snapshot: c.snapshot, Models: settings.ChatModels, Kind: record.ChatWork, Exempt: settings.IsOwner(c.turn.Speaker)}
	turn, err := c.prepare(ctx, account)
	if err != nil {
		return "", err
	}
	answer, err := turn.Run(ctx, patient(account.Complete))
	return c.snapshot.Env.Hide(answer.Text), err
}

// patient gives each call a deadline, and a second try if the first met a passing fault.
func patient(model agent.Model) agent.Model {
	return func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		reply, err := model(ctx, request)
		if f, ok := errors.AsType[*fault.Error](err); !ok || !f.Passing || f.RetryAfter > 5*secondTry {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, err
		case <-time.After(max(secondTry, fault.Of(err).RetryAfter)):
			return model(ctx, request)
		}
	}
}

// commit stores the exchange, what the tools have staged, and the reply. Of a failed turn only the person's words stay.
func (c *chat) commit(w *store.Tx, text string, failure error) {
	if stored, _ := w.Turn(c.turn.ID); !stored.Waiting {
		return
	}
	now, done := c.Now(), c.turn
	done.Waiting = false
	w.SaveTurn(done)
	said := store.Message{Session: c.turn.Session, Owner: c.owner(), Role: store.User, At: now, Text: c.spoken()}
	w.AddMessage(said)
	if failure != nil {
		c.log.Warn("a message could not be answered", "error", failure)
		run.TellOfBudget(w, failure, c.snapshot.Settings.FirstOwner(), "A member's message was not answered", now)
		c.reply(w, c.snapshot.Env.Hide("I could not answer that: "+failure.Error()))
		return
	}
	said.Role, said.Text = store.Assistant, text
	w.AddMessage(said)
	for _, note := range c.kit.Notes {
		w.AddNote(note)
	}
	for _, id := range c.kit.Resolved {
		w.DeleteNote(c.owner(), id)
	}
	if c.seenPosts != 0 {
		w.MarkKnown(c.turn.Channel, c.seenPosts)
	}
	c.reply(w, text)
}
