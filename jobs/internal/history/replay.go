package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// FewTurns is how many undecided turns Replay.FewTurnsCost is for.
const FewTurns = 5

// Options say what to replay.
type Options struct {
	Since time.Time
	// Viewer is who is shown the replay, or "" for someone who has the database anyway. Runs that were private to another are left out.
	Viewer string
	// Pay is how many of the latest undecided turns a model is paid to decide.
	Pay int
	// Within, unless zero, is about how long the replay may take. It then covers only the latest runs, if it must.
	Within time.Duration
}

// Replay is what a manifest would have done with a job's stored inputs.
type Replay struct {
	Job string `json:"job"`
	// From is the first run that it covers. Shortened says that it had no time for earlier ones.
	From      time.Time `json:"from,omitzero"`
	Shortened bool      `json:"shortened,omitempty"`

	Runs         int `json:"runs"`
	PostedBefore int `json:"postedBefore"`
	PostedAfter  int `json:"postedAfter"`
	// Undecided counts the runs that would have needed a model, a command, or an input that was not kept.
	Undecided int `json:"undecided"`
	// Posts would have been made, and Before were.
	Posts  []Post `json:"posts"`
	Before []Post `json:"before"`

	// Rescheduled says that some runs were on another schedule. Those outside today's hours and days post nothing.
	Rescheduled bool `json:"rescheduled,omitempty"`
	// Missing names the sources of which some run has kept no look.
	Missing []string `json:"missing,omitempty"`
	// Damaged counts the inputs that could not be read, and Failed the runs that would have failed and did not.
	Damaged int `json:"damaged,omitempty"`
	Failed  int `json:"failed,omitempty"`
	// Problem is the first of those failures, or why the model could not be paid.
	Problem message.Text `json:"problem,omitzero"`

	// Spent is what the replay has cost. FewTurnsCost is about what the latest FewTurns undecided turns would, and is zero if no model could decide any.
	Spent        record.Usage `json:"spent,omitzero"`
	FewTurnsCost record.Usage `json:"-"`
}

// Post is a post in a replay.
type Post struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
	// Undecided marks a post that was made by a run which the replay could not decide.
	Undecided bool `json:"undecided,omitempty"`
}

// Replayer replays one job. It reaches no source, runs no command, and writes only to a database of its own.
type Replayer struct {
	DB       *store.DB
	Snapshot *workspace.Snapshot
	Job      *workspace.Job
	Now      time.Time
	// Model is called only for the turns that are paid for.
	Model agent.Model
}

// Replay runs the job's manifest over its stored inputs, in order.
func (rp Replayer) Replay(ctx context.Context, options Options) (Replay, error) {
	ids, err := idsOf(ctx, rp.DB, rp.Snapshot, rp.Job.ID, options.Since, rp.Now)
	if err != nil {
		return Replay{}, err
	}
	p := &playing{Replayer: rp, viewer: options.Viewer}
	if options.Within > 0 {
		p.deadline = time.Now().Add(options.Within / 3) // There may be two more passes.
	}
	if err := p.play(ctx, ids); err != nil {
		return Replay{}, err
	}
	shortened := p.outOfTime
	if shortened {
		ids = ids[len(ids)-p.played:]
		p = &playing{Replayer: rp, viewer: options.Viewer}
		err = p.play(ctx, ids)
	}
	if paid := p.turns[max(len(p.turns)-options.Pay, 0):]; err == nil && len(paid) > 0 {
		p = &playing{Replayer: rp, viewer: options.Viewer, payFrom: paid[0].at, mayPay: options.Pay}
		err = p.play(ctx, ids)
	}
	p.out.Shortened = shortened
	for _, turn := range p.turns[max(len(p.turns)-FewTurns, 0):] {
		const usualReply = 150
		p.out.FewTurnsCost = p.out.FewTurnsCost.Plus(meter.Cost(rp.Job.Models[0], llm.Usage{Input: turn.tokens, Output: usualReply}))
	}
	return p.out, err
}

// playing is one pass over the inputs.
type playing struct {
	Replayer
	viewer   string
	deadline time.Time
	// mayPay is how many more turns, from payFrom on, a model may decide.
	mayPay  int
	payFrom time.Time

	manifest, timing string
	w                *store.Tx
	out              Replay
	// played counts the inputs that have been gone through, and latest is the last that could be replayed.
	played    int
	outOfTime bool
	latest    *entry
	// finished has the runs that need no further attempt, and counted those that are in out.Runs.
	finished, counted map[int64]bool
	// series has the tracked numbers from before the replay.
	series map[string][]store.Point
	// turns are those that no model has decided.
	turns []turn
}

type turn struct {
	at     time.Time
	tokens int
}

func (p *playing) play(ctx context.Context, ids []int64) error {
	p.out = Replay{Job: p.Job.ID, Posts: []Post{}, Before: []Post{}}
	p.manifest, p.timing = p.Job.Fingerprint(), timingOf(p.Job)
	p.finished, p.counted = map[int64]bool{}, map[int64]bool{}
	if len(ids) == 0 {
		return nil
	}
	folder, err := os.MkdirTemp("", "vigil-replay-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	scratch, err := store.OpenIn(ctx, folder, "")
	if err != nil {
		return err
	}
	rd := reader{db: p.DB, job: p.Job.ID}
	var readErr error
	err = scratch.Write(ctx, func(w *store.Tx) {
		p.w = w
		readErr = rd.each(ctx, ids, func(e entry) bool {
			if e.mayBeShownTo(p.viewer) {
				p.take(ctx, e)
			}
			p.played++
			p.outOfTime = !p.deadline.IsZero() && time.Now().After(p.deadline) && p.played < len(ids)
			return !p.outOfTime
		})
		if !p.outOfTime && p.latest != nil && p.latest.Manifest != p.manifest {
			p.fireTimers(ctx, p.Now)
		}
	})
	p.out.Damaged, p.out.PostedBefore, p.out.PostedAfter = rd.damaged, len(p.out.Before), len(p.out.Posts)
	return errors.Join(cmp.Or(readErr, err), scratch.Close())
}

// take replays one stored attempt.
func (p *playing) take(ctx context.Context, e entry) {
	if p.out.From.IsZero() {
		p.begin(ctx, e)
	} else {
		for _, down := range e.Downtimes {
			alert.ShiftWaits(p.w, p.Job.ID, down)
		}
	}
	first := len(p.out.Before)
	for _, text := range e.Posts {
		p.out.Before = append(p.out.Before, Post{At: e.Now.In(p.Job.Zone), Text: text})
	}
	if !p.counted[e.Record.ID] {
		p.counted[e.Record.ID] = true
		p.out.Runs++
	}
	if e.Manifest != p.manifest {
		p.fireTimers(ctx, e.Now)
	}
	if e.OnlyKey != nil { // Load finds the timer's event by its key.
		e.Record.Event = string(plainJSON(e.OnlyKey))
	}
	if e.Record.Trigger == record.BySchedule && e.Timing != p.timing {
		p.out.Rescheduled = true
		if p.Job.Schedule == nil || p.Job.Schedule.RulesOut(e.Record.ScheduledAt) {
			return
		}
	}
	undecidedBefore := p.out.Undecided
	if !p.finished[e.Record.ID] {
		p.finished[e.Record.ID] = p.run(ctx, e, e.Record, e.Now)
	}
	for i := first; i < len(p.out.Before); i++ {
		p.out.Before[i].Undecided = p.out.Undecided > undecidedBefore
	}
}

// begin gives the replay the state that the job had at its first run.
func (p *playing) begin(ctx context.Context, e entry) {
	p.out.From, p.series = e.Now.In(p.Job.Zone), map[string][]store.Point{}
	var past run.Past
	if json.Unmarshal(e.past, &past) == nil {
		run.Restore(p.w, p.Job.ID, past)
	}
	_ = p.DB.Read(ctx, func(db *store.Reader) { // Without them, the series start empty.
		for _, track := range p.Job.Tracks {
			points := run.Points(db, p.Snapshot, p.Job, track.Name, e.Now)
			p.series[track.Name] = slices.DeleteFunc(points, func(point store.Point) bool { return !point.Time.Before(e.Now.Truncate(time.Millisecond)) })
		}
	})
}

// fireTimers is for a manifest that has changed, whose waits the recorded timers may not fit.
// It ends, each at its time, the alerts' waits that end before until. The sources are taken to show what they last did.
func (p *playing) fireTimers(ctx context.Context, until time.Time) {
	for p.Job.Spec.Alert != nil && p.latest != nil && ctx.Err() == nil {
		wake := p.w.NextAlertWake()
		if wake.IsZero() || !wake.Before(until) {
			return
		}
		for _, timer := range alert.Timers(p.w, wake) {
			p.run(ctx, *p.latest, timer, wake)
		}
	}
}

// run is Load, Evaluate and Commit with an entry in place of the world. It reports whether the run is finished.
func (p *playing) run(ctx context.Context, e entry, rec store.Run, now time.Time) bool {
	rec.Job = p.Job.ID
	r := run.Load(&p.w.Reader, p.Snapshot, p.Job, rec, now)
	if r.IsStaleTimer() {
		return true
	}
	r.Owner, r.Trace, r.Offline = e.Owner, e.Trace, e.Offline
	for name, points := range r.Past.Series {
		oldest := now.Add(-p.Snapshot.Settings.Retention.Std())
		kept, _ := slices.BinarySearchFunc(p.series[name], oldest, func(point store.Point, t time.Time) int { return point.Time.Compare(t) })
		r.Past.Series[name] = slices.Concat(p.series[name][kept:], points)
	}
	if rec.Text == "" && !p.giveLooks(ctx, r, e) { // A queued event has its text, and reads no source.
		p.out.Undecided++
		return true
	}
	p.latest = &e
	var undecided bool
	result := run.Evaluate(ctx, r, p.deps(r, &undecided))
	if undecided {
		p.out.Undecided++
	} else if result.Outcome == record.Failed && e.Verdict.Outcome != record.Failed && e.Verdict.Outcome != record.Skipped {
		p.out.Failed++
		p.out.Problem = cmp.Or(p.out.Problem, result.Detail)
	}
	if result.Err != nil && e.retried {
		run.CommitRetry(p.w, r, result, now, now, false)
		return false
	}
	run.Commit(p.w, r, result, now)
	for _, post := range result.Posts() {
		p.out.Posts = append(p.out.Posts, Post{At: r.Now, Text: post.Text})
	}
	return true
}

// giveLooks gives each source the stored look at its subject, and reports whether there was one for all.
func (p *playing) giveLooks(ctx context.Context, r *run.Run, e entry) bool {
	r.Looks = map[string]source.Look{}
	for _, s := range p.Job.Sources {
		names := append([]string{s.Name}, slices.Sorted(maps.Keys(e.Subjects))...)
		at := slices.IndexFunc(names, func(name string) bool { return e.Subjects[name] == s.Subject() })
		if at >= 0 {
			r.Looks[s.Name] = s.Reread(ctx, e.Looks[names[at]], r.Past.Sources[s.Name], p.Snapshot.Env)
		} else if !slices.Contains(p.out.Missing, s.Name) {
			p.out.Missing = append(p.out.Missing, s.Name)
		}
	}
	return len(r.Looks) == len(p.Job.Sources)
}

// deps takes a turn or a command that nothing decides for a silent one, so that its news does not pile up in the next.
func (p *playing) deps(r *run.Run, undecided *bool) run.Deps {
	pays := p.mayPay > 0 && !r.Now.Before(p.payFrom)
	var paid bool
	model := func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		if pays {
			reply, err := p.Model(ctx, request)
			if err == nil {
				if !paid {
					paid, p.mayPay = true, p.mayPay-1
				}
				return reply, nil
			}
			pays, p.mayPay, p.out.Problem = false, 0, message.Text{Message: message.Of(err)}
		}
		if !*undecided {
			*undecided, p.turns = true, append(p.turns, turn{at: r.Now})
		}
		// A turn with tools takes several requests, as the run itself may show.
		latest := &p.turns[len(p.turns)-1]
		latest.tokens = max(latest.tokens+request.Tokens(), r.Record.InputTokens)
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "NO_REPLY"}}, nil
	}
	notes := memory.Memory{DB: p.DB, Owner: r.Job.Owner, Now: r.Now}
	return run.Deps{
		Model: model,
		Exec: func(context.Context) (proc.Output, error) {
			*undecided = true
			return proc.Output{}, nil
		},
		Recall:  run.RecallFrom(notes, r),
		Tools:   tool.Toolset{Memory: notes, BeforeEffect: func(context.Context) error { return tool.ErrDryRun }},
		Offline: true,
	}
}
