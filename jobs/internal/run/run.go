// Package run is one run of a job, in three steps.
//
// Load gathers its Inputs from the database, and Observe adds what its sources show. Evaluate takes
// those through the stages that evaluate.go lists, and gives a Result. It has no database, and
// reaches outside only through Deps. Commit stores the Result.
//
// A dry run leaves out Commit. A test case and a replay give the looks in place of Observe.
package run

import (
	"context"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// MaxWaiting is how many events may wait for one job.
const MaxWaiting = 1000

// Run is a job, with all that one run of it starts from. Evaluate and Commit change none of it.
type Run struct {
	Snapshot *workspace.Snapshot
	Job      *workspace.Job
	Inputs
}

// Inputs are a run's own. They hold no secret, and can be stored as JSON and read back.
type Inputs struct {
	// Record is the run's row, and Now is when it started.
	Record store.Run    `json:"record"`
	Now    time.Time    `json:"now"`
	Owner  Surroundings `json:"owner"`
	Past   Past         `json:"past,omitzero"`
	// Looks are what the sources showed, by name.
	Looks map[string]source.Look `json:"looks,omitempty"`
	// Offline says that a look has failed while Slack was out of reach too.
	Offline bool `json:"offline,omitempty"`
	// OnlyKey, unless nil, is the alert whose timer has started the run. The run's event is then that alert's latest.
	OnlyKey *string `json:"onlyKey,omitempty"`
	// Trace is what an earlier evaluation of these inputs got through its Deps. It stands in for them where it can.
	Trace Trace `json:"trace,omitzero"`
}

// Surroundings are what the owner and other jobs bring to a run.
type Surroundings struct {
	Chat        scope.Chat   `json:"chat,omitzero"`
	Usage       scope.Usage  `json:"usage,omitzero"`
	Watches     []store.Note `json:"watches,omitempty"`
	Preferences []store.Note `json:"preferences,omitempty"`
	NotesOwner  string       `json:"notesOwner,omitempty"`
	// Queued are the other jobs' events that wait for this one, if it is their heartbeat.
	Queued []store.Run `json:"queued,omitempty"`
	// LastEvent is when the job's latest event came.
	LastEvent time.Time `json:"lastEvent,omitzero"`
	// QuietUntil is the end of the quiet of the owner to whom the job posts, and Mutes are the job's.
	QuietUntil time.Time   `json:"quietUntil,omitzero"`
	Mutes      store.Mutes `json:"mutes,omitempty"`
	// Paused says that the run has started in a pause, only to see whether its event ends an alert.
	Paused bool `json:"paused,omitempty"`
}

// Past is what the job's earlier runs have left for this one.
type Past struct {
	Progress store.Progress          `json:"progress,omitzero"`
	Sources  map[string]source.State `json:"sources,omitempty"`
	// Series has the earlier points of each tracked number, if an expression asks for them.
	Series map[string][]store.Point `json:"series,omitempty"`
	Alerts []store.Alert            `json:"alerts,omitempty"`
	// Resting and Held say until when each dedupeKey rests, and until when its post is held.
	Resting map[string]time.Time `json:"resting,omitempty"`
	Held    map[string]time.Time `json:"held,omitempty"`
	// Silences is nil if there is none to reuse.
	Silences *reuse.Memory `json:"silences,omitempty"`
}

// Trace is what one evaluation got through its Deps.
type Trace struct {
	Recalled *Recalled      `json:"recalled,omitempty"`
	Calls    []tool.Call    `json:"calls,omitempty"`
	Replies  []Reply        `json:"replies,omitempty"`
	Command  *CommandOutput `json:"command,omitempty"`
}

// Deps are the ways in which Evaluate reaches outside.
type Deps struct {
	Model agent.Model
	// Exec runs a command payload.
	Exec func(context.Context) (proc.Output, error)
	// Recall gives the conversation and the memory that bear on a topic.
	Recall func(context.Context, memory.Topic) (Recalled, error)
	// Tools is what each of the model's toolsets starts from.
	Tools tool.Toolset
	// Offline has the Trace stand in for what tools would read.
	Offline bool
}

// moment is the time that the run stands for: its slot, if it started on time. A cooldown
// of a day then ends by the next day's slot, however the two runs' starts vary.
func (r *Run) moment() time.Time {
	const onTime = 10 * time.Second
	if r.Record.Trigger == record.BySchedule && r.Now.Sub(r.Record.ScheduledAt) < onTime {
		return r.Record.ScheduledAt
	}
	return r.Now
}

// stamp writes a time as the job's records give it.
func (r *Run) stamp(t time.Time) string { return t.In(r.Job.Zone).Format("2006-01-02 15:04") }

func (r *Run) day() store.Day { return store.DayOf(r.Now.In(r.Snapshot.Settings.Zone)) }

// isReleasedEvent reports whether this is a queued event whose heartbeat has gone. Its text is ready, and its sources are handled.
func (r *Run) isReleasedEvent() bool { return r.Record.Text != "" }

// postable tidies a text, and cuts one that is too long. Secrets are redacted first, since a cut could leave half of one.
func (r *Run) postable(text string) string {
	// longestPost is in bytes. It is some twenty Slack messages.
	const longestPost = 256 << 10
	text = strings.Trim(strings.ReplaceAll(post.StripEscapes(r.Snapshot.Env.Redact(text)), "\r\n", "\n"), "\n")
	if len(text) > longestPost {
		text = strings.ToValidUTF8(text[:longestPost], "") + "\n\n" + r.Snapshot.Say(message.New("post.cut"))
	}
	return text
}
