package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Chores are work that can be found again from the database, so a crash need not remember them.
const (
	archiveChore = "archive"
	pruneChore   = "prune"
	embedChore   = "embed"
	summaryChore = "summary of "
)

// callTimeout bounds a model call that is not part of a job's run.
const callTimeout = 5 * time.Minute

func (s *Server) wantHousekeeping(now time.Time) {
	settings := s.adopted.Settings
	if retention := settings.Retention.Std(); now.Sub(s.prunedAt).Abs() >= min(retention, time.Hour) {
		s.prunedAt = now
		s.lanes.want(pruneChore, func(ctx context.Context) error { return s.db.Prune(ctx, now, retention) })
	}
	if settings.EmbeddingModel != nil && now.Sub(s.embeddedAt).Abs() >= time.Minute {
		s.embeddedAt = now
		s.lanes.want(embedChore, s.embed)
	}
}

// wantUpkeep follows up on new messages: their vectors and, if they are in a session, its summary. job is nil in chat.
func (s *Server) wantUpkeep(session store.Session, tokens int, job *workspace.Job) {
	snapshot := s.Snapshot()
	if snapshot.Settings.EmbeddingModel != nil {
		s.lanes.want(embedChore, s.embed)
	}
	account := &meter.Account{Meter: s.meter, Snapshot: snapshot, Models: snapshot.Settings.SummaryModels, Kind: record.MemoryWork}
	if job != nil && job.Spec.SessionTarget == manifest.Main {
		tokens = snapshot.Settings.Chat.ContextTokens
	} else if job != nil {
		account = s.accountFor(snapshot, job)
	}
	if session != "" {
		s.lanes.want(summaryChore+string(session), func(ctx context.Context) error { return s.summarise(ctx, session, tokens, account) })
	}
}

// summarise folds old messages into a session's summary until it is well under its cap.
// Until that succeeds, prompts leave out the oldest messages.
func (s *Server) summarise(ctx context.Context, session store.Session, tokens int, account *meter.Account) error {
	for {
		var step agent.Step
		var needed bool
		if err := s.db.Read(ctx, func(r *store.Reader) { step, needed = agent.NextStep(r, session, tokens) }); err != nil || !needed {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		summary, err := step.Summarise(limited, account.Snapshot, account.Complete, account.Snapshot.Settings.Zone)
		if cancel(); err != nil {
			owner := account.Snapshot.Settings.FirstOwner()
			_ = s.write(ctx, func(w *store.Tx) { run.TellOfBudget(w, err, owner, "A conversation's summary was put off", s.Now()) })
			return err
		}
		if err := s.persist(ctx, func(w *store.Tx) { w.SaveSummary(session, summary, step.From, step.Through) }); err != nil {
			return err
		}
	}
}

// embed makes the vectors that are missing.
func (s *Server) embed(ctx context.Context) error {
	const batch = 32
	for {
		snapshot := s.Snapshot()
		model := snapshot.Settings.EmbeddingModel
		if model == nil {
			return nil
		}
		var messages []store.Message
		if err := s.db.Read(ctx, func(r *store.Reader) { messages = r.Unembedded(model.ID, batch) }); err != nil || len(messages) == 0 {
			return err
		}
		account := &meter.Account{Meter: s.meter, Snapshot: snapshot, Kind: record.MemoryWork}
		vectors, err := embedStarts(ctx, account, messages, 1000)
		if err != nil && fault.Of(err).Rejected { // small models take less
			vectors, err = embedStarts(ctx, account, messages, 100)
		}
		if err != nil {
			return err
		}
		if err := s.persist(ctx, func(w *store.Tx) { w.SaveVectors(model.ID, messages, vectors) }); err != nil {
			return err
		}
	}
}

func embedStarts(ctx context.Context, account *meter.Account, messages []store.Message, tokens int) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i], _ = llm.Cut(m.Text, tokens)
	}
	return account.Embed(ctx, texts)
}

// expireNotes posts the reminders that are due, and drops the other notes whose time is up.
func expireNotes(w *store.Tx, now time.Time) {
	for _, note := range w.ExpiredNotes(now) {
		switch w.DeleteNote(note.Owner, note.ID); note.Kind {
		case store.Reminder:
			outbox.Notify(w, note.Owner, note.Text, now)
			w.AddMessage(store.Message{Session: store.ToldSession(note.Owner), Owner: note.Owner, Role: store.Told, At: now, Text: note.Text})
		case store.Watch:
			outbox.Notify(w, note.Owner, "This watch has expired with no news. Say so if I should keep it up: "+note.Text, now)
		}
	}
}
