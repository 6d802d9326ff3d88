// Package run is one run of a job: Observe reads the sources, Evaluate decides,
// and Commit stores it all. A rehearsal leaves out Commit; a test case gives
// Observe's values and the model's reply.
package run

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/vigil/vigil/jobs/internal/language/scope"
	"github.com/vigil/vigil/jobs/internal/language/source"
	"github.com/vigil/vigil/jobs/internal/plumbing/mcp"
	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/memory"
	"github.com/vigil/vigil/jobs/internal/work/tool"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Means are a run's ways to the world.
type Means struct {
	DB  *store.DB
	Web *web.Client
	// MCP may be nil, and then no server's tools are offered.
	MCP   *mcp.Pool
	Model agent.Model
	// Embed may be nil.
	Embed memory.Embed
	// Exec runs a command payload.
	Exec func(context.Context, proc.Command) (proc.Result, error)
	// BeforeEffect is called before a tool does what must not happen twice.
	BeforeEffect func(context.Context) error
}

// Run is one run in progress. Its steps must not overlap.
type Run struct {
	Means
	Snapshot *workspace.Snapshot
	Job      *workspace.Job
	Record   store.Run
	// Vars.Now is when it started, in the job's zone.
	Vars     scope.Vars
	Progress store.Progress
	Readings []*source.Reading
	Result

	states     map[string]source.State
	watches    []store.Note
	queued     []store.Run
	notesOwner string
	// eventsOnly says that a beat goes on only for its queued events.
	eventsOnly bool
}

// Result is what Evaluate found.
type Result struct {
	record.Verdict
	// Err is why the run failed or was skipped.
	Err error
	// Text is the payload's, whether or not it is posted.
	Text string
	// Conditions explains each one that was tested, in order.
	Conditions []string
	// Succeeded says that the payload was carried out.
	Succeeded bool
	// Post is what is to be posted, or nil.
	Post *store.Post

	// values are those of the job's [output] fields.
	values []any
	// handled says that the run passed `when` and finished; stumbled, that the model failed on what it was shown.
	handled, stumbled bool
	dedupeMark        string
	// task is what the model was asked, and events the queued ones that it was shown.
	task   string
	events []store.Run
	staged tool.Staged
}

// Begin loads what a run needs of the past. It reads only what the job uses.
func Begin(db *store.Reader, means Means, snapshot *workspace.Snapshot, job *workspace.Job, rec store.Run, now time.Time) *Run {
	now = now.In(job.Zone)
	r := &Run{Means: means, Snapshot: snapshot, Job: job, Record: rec, Vars: scope.At(now), Progress: db.Job(job.ID).Progress}
	r.Vars.Job = scope.Job{ID: job.ID, First: r.Progress.FirstRun.IsZero(), SinceLastPost: scope.Since(r.Progress.LastPost, now), Failures: r.Progress.Failures}
	r.Vars.State = r.Progress.State
	r.Vars.Event, _ = source.ParseJSON(rec.Event) // nil where there is none
	r.states = map[string]source.State{}
	if len(job.Sources) > 0 {
		for name, stored := range db.SourceStates(job.ID) {
			var state source.State
			_ = json.Unmarshal(stored, &state) // written by Commit
			r.states[name] = state
		}
	}
	if job.ReadsMemory() || job.Uses("watches") {
		r.watches = r.memory().Watches(db)
		for _, w := range r.watches {
			r.Vars.Watches = append(r.Vars.Watches, w.Text)
		}
	}
	if len(job.Spec.Payload.Tools) > 0 {
		r.notesOwner = tool.NotesOwner.Get(db)
	}
	if job.Uses("chat") {
		count, latest := db.ChatActivity(job.Owner, scope.Midnight(now))
		r.Vars.Chat = scope.Chat{MessagesToday: count, Idle: scope.Since(latest, now)}
	}
	if job.Uses("usage") {
		for _, t := range db.Tallies(r.day()) {
			r.Vars.Usage.TokensToday += t.Tokens()
			r.Vars.Usage.USDToday += t.KnownUSD()
		}
	}
	if beat := snapshot.Heartbeat(job.Owner); beat != nil && beat.ID == job.ID {
		for _, event := range db.QueuedEvents() {
			if from := snapshot.Job(event.Job); from != nil && from.Owner == job.Owner {
				r.queued = append(r.queued, event)
			}
		}
	}
	return r
}

func (r *Run) day() store.Day { return store.DayOf(r.Vars.Now.In(r.Snapshot.Settings.Zone)) }

func (r *Run) memory() memory.Memory {
	m := memory.Memory{DB: r.DB, Owner: r.Job.Owner, Now: r.Vars.Now}
	if model := r.Snapshot.Settings.EmbeddingModel; model != nil {
		m.Embed, m.EmbeddingModel = r.Embed, model.ID
	}
	return m
}

// lastPost is where `since = "lastPost"` begins. A job that has never posted looks back a day from its first run.
func (r *Run) lastPost() time.Time {
	return cmp.Or(r.Progress.LastPost, cmp.Or(r.Progress.FirstRun, r.Vars.Now).Add(-24*time.Hour))
}

// env is what expressions see before there is a result.
func (r *Run) env() any { return r.Vars.With(r.Job.Before, r.sourceValues()...) }

// envWithResult is what postWhen and the delivery rules see.
func (r *Run) envWithResult() any {
	result := scope.Fill(r.Job.Result, append([]any{r.Text}, r.values...)...)
	return r.Vars.With(r.Job.After, append(r.sourceValues(), result)...)
}

func (r *Run) sourceValues() []any {
	values := make([]any, len(r.Job.Sources))
	for i, reading := range r.Readings {
		values[i] = reading.Value
	}
	return values
}

// Fields returns `result` by name.
func (r *Run) Fields() map[string]any {
	fields := map[string]any{"text": r.Text}
	for i, value := range r.values {
		fields[r.Job.Output[i]] = value
	}
	return fields
}

// resumed reports whether this is a queued event whose heartbeat has gone. Its text is ready, and its sources are handled.
func (r *Run) resumed() bool { return r.Record.Text != "" }
