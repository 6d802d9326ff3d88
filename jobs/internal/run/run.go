// Package run is one run of a job. Begin loads what it needs of the past, Observe reads
// the sources, Evaluate takes what they gave through the stages, and Commit stores the
// result. A dry run leaves out Commit. A test case has Suppose in place of Observe.
package run

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// MaxWaiting is how many events may wait for one job.
const MaxWaiting = 1000

// Deps are a run's ways to the world.
type Deps struct {
	DB  *store.DB
	Web *web.Client
	// MCP may be nil, and then no server's tools are offered.
	MCP   *mcp.Pool
	Model agent.Model
	// Embed, Search and Channels may each be nil.
	Embed    memory.Embed
	Search   func(ctx context.Context, query string) ([]search.Hit, error)
	Channels post.Channels
	// Workers may be nil if no source of a job with runsOn is read.
	Workers Workers
	// Exec runs a command payload.
	Exec func(context.Context, proc.Command) (proc.Output, error)
	// BeforeEffect is called before a tool does what must not happen twice.
	BeforeEffect func(context.Context) error
}

// Run is what the stages of one run start from. They change none of it, but for
// Record.Effects, which Deps.BeforeEffect and Deps.Exec set.
type Run struct {
	Deps
	Snapshot *workspace.Snapshot
	Job      *workspace.Job
	Record   store.Run
	// Vars.Now is when it started, in the job's zone.
	Vars scope.Vars
	past past
}

// past is what earlier runs, and the owner, have left for this one.
type past struct {
	progress store.Progress
	sources  map[string]source.State
	// series has the earlier points of each tracked number, if an expression asks for them.
	series      map[string][]store.Point
	alerts      []store.Alert
	watches     []store.Note
	preferences []store.Note
	notesOwner  string
	// queued are the other jobs' events that wait for this one, if it is their heartbeat.
	queued []store.Run
	// silence is nil if there is none to reuse.
	silence *reuse.Silence
	// paused says that the run has started in a pause, only to see whether its event ends an alert.
	paused bool
}

// Waiting returns the record of a run that has yet to start.
func Waiting(job string, trigger record.Trigger, scheduledAt time.Time) store.Run {
	return store.Run{Waiting: true, Run: record.Run{
		Job: job, Trigger: trigger, ScheduledAt: scheduledAt, Verdict: record.Pending.For(record.Running, message.New("run.waiting")),
	}}
}

// Begin loads what a run needs of the past. It reads only what the job uses.
func Begin(db *store.Reader, means Deps, snapshot *workspace.Snapshot, job *workspace.Job, rec store.Run, now time.Time) *Run {
	r := &Run{Deps: means, Snapshot: snapshot, Job: job, Record: rec, Vars: scope.At(now.In(job.Zone))}
	state := db.Job(job.ID)
	r.past = past{progress: state.Progress, sources: r.loadSources(db), series: r.loadSeries(db), queued: r.loadQueued(db)}
	if job.Spec.Alert != nil {
		r.past.alerts = db.AlertsOf(job.ID)
		r.past.paused = rec.Trigger != record.ByHand && state.PausedUntil.After(now)
	}
	if job.ReadsMemory() || job.Uses("watches") {
		r.past.watches = r.memory().Watches(db)
	}
	if job.Spec.Payload.Kind.UsesModel() {
		r.past.preferences = r.memory().Preferences(db, job.ID, job.PostsToOwnerAlone())
		r.past.silence = r.loadSilence(db)
	}
	if len(job.Spec.Payload.Tools) > 0 {
		r.past.notesOwner = tool.NotesOwner.Get(db)
	}
	r.loadVars(db, state)
	return r
}

func (r *Run) loadSources(db *store.Reader) map[string]source.State {
	states := map[string]source.State{}
	if len(r.Job.Sources) == 0 {
		return states
	}
	for name, stored := range db.SourceStates(r.Job.ID) {
		var state source.State
		_ = json.Unmarshal(stored, &state) // Commit wrote it.
		states[name] = state
	}
	return states
}

// loadVars fills in the variables that do not come from sources.
func (r *Run) loadVars(db *store.Reader, state store.JobState) {
	now, progress := r.Vars.Now, state.Progress
	r.Vars.Job = scope.Job{
		ID: r.Job.ID, First: progress.FirstRun.IsZero(), Failures: progress.Failures,
		Language: string(r.Snapshot.Language()), OnSlack: r.Snapshot.Env.Get(workspace.BotTokenVar) != "",
		SinceLastPost: scope.Since(progress.LastPost, now), SinceLastEvent: max(now.Sub(cmp.Or(state.LastEvent, now)), 0),
	}
	r.Vars.State = progress.State
	if r.Record.Event != "" {
		r.Vars.Event, _ = source.ParseJSON(r.Record.Event) // It was JSON when it was stored.
		r.Vars.Job.SinceLastEvent = 0
	}
	for _, watch := range r.past.watches {
		r.Vars.Watches = append(r.Vars.Watches, watch.Text)
	}
	if r.Job.Uses("chat") {
		count, latest := db.ChatActivity(r.Job.Owner, scope.Midnight(now))
		r.Vars.Chat = scope.Chat{MessagesToday: count, Idle: scope.Since(latest, now)}
	}
	if r.Job.Uses("usage") {
		for _, tally := range db.Tallies(r.day()) {
			r.Vars.Usage.TokensToday += tally.Tokens()
			r.Vars.Usage.USDToday += tally.KnownUSD()
		}
	}
}

func (r *Run) day() store.Day { return store.DayOf(r.Vars.Now.In(r.Snapshot.Settings.Zone)) }

func (r *Run) memory() memory.Memory {
	m := memory.Memory{DB: r.DB, Owner: r.Job.Owner, Now: r.Vars.Now}
	if model := r.Snapshot.Settings.EmbeddingModel; model != nil {
		m.Embed, m.EmbeddingModel = r.Embed, model.ID
	}
	return m
}

// moment is the time that the run stands for: its slot, if it started on time. A cooldown
// of a day then ends by the next day's slot, however the two runs' starts vary.
func (r *Run) moment() time.Time {
	const onTime = 10 * time.Second
	if r.Record.Trigger == record.BySchedule && r.Vars.Now.Sub(r.Record.ScheduledAt) < onTime {
		return r.Record.ScheduledAt
	}
	return r.Vars.Now
}

// stamp writes a time as the job's records give it.
func (r *Run) stamp(t time.Time) string { return t.In(r.Job.Zone).Format("2006-01-02 15:04") }
