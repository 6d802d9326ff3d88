// Package upkeep is the work that no run or turn waits for: summaries, vectors, pruning
// and the archive of the files. Each chore can be found again from the database, so a
// crash need not remember it.
package upkeep

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// The names of the chores, which are also their lanes.
const (
	ArchiveChore = "archive"
	pruneChore   = "prune"
	historyChore = "history"
	warnChore    = "warn"
	embedChore   = "embed"
	summaryChore = "summary of "
)

// callTimeout bounds a chore's call of a model.
const callTimeout = 5 * time.Minute

// Chore is one piece of upkeep.
type Chore func(context.Context) error

// Upkeep keeps the chores that are wanted. It is safe for concurrent use, but only one goroutine may call WantRoutine.
type Upkeep struct {
	Writer   *store.Writer
	Meter    *meter.Meter
	Snapshot func() *workspace.Snapshot
	Now      func() time.Time
	Log      *slog.Logger
	// Authors, unless nil, names who changed each path, where that is known.
	Authors func(ctx context.Context, paths []string) map[string]string

	mu     sync.Mutex
	wanted map[string]Chore

	prunedAt, embeddedAt time.Time
	// unpruned is how many bytes of inputs have been kept since they were last pruned.
	unpruned atomic.Int64
	// wellModels has the models that have answered since they last failed.
	wellModels sync.Map
	// archived is the snapshot that was last stored. It belongs to the archive's chore.
	archived *workspace.Snapshot
}

// want asks for a chore. One that is asked for while it runs is done once more.
func (u *Upkeep) want(name string, chore Chore) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.wanted == nil {
		u.wanted = map[string]Chore{}
	}
	u.wanted[name] = chore
}

// Offer hands each wanted chore to start, and forgets those that it takes.
func (u *Upkeep) Offer(start func(name string, chore Chore) (taken bool)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.wanted, start)
}

// WantRoutine asks for the chores that come round with time.
func (u *Upkeep) WantRoutine(now time.Time) {
	settings := u.Snapshot().Settings
	if retention := settings.Retention.Std(); now.Sub(u.prunedAt).Abs() >= min(retention, time.Hour) {
		u.prunedAt = now
		u.want(pruneChore, func(ctx context.Context) error { return u.Writer.DB.Prune(ctx, now, retention) })
		u.want(historyChore, u.pruneHistory)
		u.want(warnChore, func(ctx context.Context) error {
			return u.Writer.Try(ctx, func(w *store.Tx) { tellWarnings(w, u.Snapshot(), now) })
		})
	}
	if settings.EmbeddingModel != nil && now.Sub(u.embeddedAt).Abs() >= time.Minute {
		u.embeddedAt = now
		u.want(embedChore, u.embed)
	}
}

// historySlack is the part of history.maxMiB that is kept free, so that pruning need not follow every run.
const historySlack = 16

// AfterInput follows up on an input of this size that a run has kept.
func (u *Upkeep) AfterInput(size int64) {
	if u.unpruned.Add(size) > int64(u.Snapshot().Settings.History.MaxMiB)<<20/historySlack {
		u.want(historyChore, u.pruneHistory)
	}
}

func (u *Upkeep) pruneHistory(ctx context.Context) error {
	u.unpruned.Store(0)
	limits := u.Snapshot().Settings.History
	maxBytes := int64(limits.MaxMiB) << 20
	return u.Writer.DB.PruneInputs(ctx, u.Now().Add(-limits.Keep.Std()), maxBytes-maxBytes/historySlack)
}

// AfterChat follows up on new messages in a person's session: their vectors, and its summary.
func (u *Upkeep) AfterChat(session store.Session) {
	snapshot := u.Snapshot()
	account := &meter.Account{Meter: u.Meter, Snapshot: snapshot, Models: snapshot.Settings.SummaryModels, Kind: record.MemoryWork}
	u.afterMessages(session, snapshot.Settings.Chat.ContextTokens, account)
}

// AfterRun follows up on what a job has said. A named session's summary goes on the job's own account.
func (u *Upkeep) AfterRun(job *workspace.Job, account *meter.Account) {
	session, tokens := run.Session(job, account.Snapshot.Settings)
	if job.Spec.SessionTarget == manifest.Main {
		u.AfterChat(session)
		return
	}
	u.afterMessages(session, tokens, account)
}

func (u *Upkeep) afterMessages(session store.Session, tokens int, account *meter.Account) {
	if account.Snapshot.Settings.EmbeddingModel != nil {
		u.want(embedChore, u.embed)
	}
	if session != "" {
		u.want(summaryChore+string(session), func(ctx context.Context) error { return u.summarise(ctx, session, tokens, account) })
	}
}

// summarise folds old messages into a session's summary until it is well under its cap.
// Until that succeeds, prompts leave out the oldest messages.
func (u *Upkeep) summarise(ctx context.Context, session store.Session, tokens int, account *meter.Account) error {
	snapshot := account.Snapshot
	for {
		var step agent.Step
		var needed bool
		err := u.Writer.DB.Read(ctx, func(r *store.Reader) { step, needed = agent.NextStep(r, session, tokens) })
		if err != nil || !needed {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		summary, err := step.Summarise(limited, snapshot, account.Complete, snapshot.Settings.Zone)
		cancel()
		if err != nil {
			_ = u.Writer.Try(ctx, func(w *store.Tx) { // The notice is only a courtesy.
				outbox.TellOfBudget(w, snapshot, err, snapshot.Settings.FirstOwner(), message.New("notice.summaryPutOff"), u.Now())
			})
			return err
		}
		if err := u.Writer.Persist(ctx, func(w *store.Tx) { w.SaveSummary(session, summary, step.From, step.Through) }); err != nil {
			return err
		}
	}
}

// embed makes the vectors that are missing.
func (u *Upkeep) embed(ctx context.Context) error {
	const batch = 32
	for {
		snapshot := u.Snapshot()
		model := snapshot.Settings.EmbeddingModel
		if model == nil {
			return nil
		}
		var messages []store.ChatMessage
		err := u.Writer.DB.Read(ctx, func(r *store.Reader) { messages = r.Unembedded(model.ID, batch) })
		if err != nil || len(messages) == 0 {
			return err
		}
		account := &meter.Account{Meter: u.Meter, Snapshot: snapshot, Kind: record.MemoryWork}
		vectors, err := embedStarts(ctx, account, messages, 1000)
		if err != nil && fault.Of(err).Rejected { // Small models take less.
			vectors, err = embedStarts(ctx, account, messages, 100)
		}
		if err != nil {
			return err
		}
		if err := u.Writer.Persist(ctx, func(w *store.Tx) { w.SaveVectors(model.ID, messages, vectors) }); err != nil {
			return err
		}
	}
}

func embedStarts(ctx context.Context, account *meter.Account, messages []store.ChatMessage, tokens int) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i], _ = llm.Cut(m.Text, tokens)
	}
	return account.Embed(ctx, texts)
}
