package run

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/source"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/reuse"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// This file is all that is particular to heartbeats, and to the events that wait for them.

// queueTokens caps the queued events of one beat. The rest wait for the next.
const queueTokens = 4000

// assignment is what the payload is to work on.
type assignment struct {
	seen Observation
	// own says that the job's own work is to be done. Without it, a beat goes on for its events alone.
	own bool
	// events are the queued ones that this beat takes up.
	events []store.Run
}

// shown returns the readings that the model sees, and that the run handles.
func (a assignment) shown() Observation {
	if !a.own {
		return nil
	}
	return a.seen
}

// assign reports false if the gate has left nothing to do. Queued events do not wait for a beat's own sources or conditions.
func (r *Run) assign(seen Observation, g gate) (assignment, bool) {
	work := assignment{seen: seen, own: !g.ending.ends()}
	for _, event := range r.past.queued {
		more := append(slices.Clip(work.events), event)
		if lines := eventLines(more); agent.Fit(lines, queueTokens) < len(lines) {
			break
		}
		work.events = more
	}
	return work, work.own || len(work.events) > 0 && g.ending.verdict.Reason != record.Condition
}

func (r *Run) loadQueued(db *store.Reader) (queued []store.Run) {
	if beat := r.Snapshot.Heartbeat(r.Job.Owner); beat == nil || beat.ID != r.Job.ID {
		return nil
	}
	for _, event := range db.QueuedEvents() {
		if from := r.Snapshot.Job(event.Job); from != nil && from.Owner == r.Job.Owner {
			queued = append(queued, event)
		}
	}
	return queued
}

// eventLines gives each event a line, and equal ones the same.
func eventLines(events []store.Run) (lines []string) {
	for _, event := range events {
		if line := "- " + agent.Clip(event.Text, queueTokens-100); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// beatTask is a heartbeat's task: its checklist and its events.
func (r *Run) beatTask(work assignment) string {
	var checklist, events string
	if work.own && r.Job.Checklist != "" {
		checklist = prompts.Phrase("checklist", agent.Clip(r.Job.Checklist, workspace.ChecklistTokens))
	}
	if len(work.events) > 0 {
		events = prompts.Phrase("events", strings.Join(eventLines(work.events), "\n"))
	}
	return agent.Join(checklist, events)
}

// isIdleBeat reports whether this is a heartbeat with nothing to check.
func (r *Run) isIdleBeat() bool {
	canLook := len(r.Job.Sources) > 0 || len(r.Job.Spec.Payload.Tools) > 0
	canWatch := r.Job.Spec.Memory && len(r.past.watches) > 0 && canLook
	return r.Job.Spec.Payload.Kind == manifest.Heartbeat && len(r.past.queued) == 0 && r.Job.Checklist == "" && !canWatch
}

// means stands for a heartbeat's checklist, and for what it has to check that with.
func (r *Run) means() string {
	var sources []string
	for _, s := range r.Job.Sources {
		sources = append(sources, s.Name+" "+string(s.Spec.Kind))
	}
	return reuse.Fingerprint(r.Job.Checklist, sources, r.Job.Spec.Payload.Tools, r.Job.Spec.Payload.Skills)
}

// meansReviewed is what the owner last heard about. A heartbeat from before there were such reviews owes none.
func (r *Run) meansReviewed() string {
	if r.past.progress.Means == "" && !r.Vars.Job.First {
		return r.means()
	}
	return cmp.Or(r.past.progress.Means, "none")
}

// owesReview reports whether this beat is to tell the owner which lines it has no way to check.
func (r *Run) owesReview(work assignment) bool {
	return work.own && r.Job.Checklist != "" && r.meansReviewed() != r.means()
}

// meansAfter is meansReviewed for the next beat.
func (r *Run) meansAfter(result Result) string {
	switch {
	case r.Job.Spec.Payload.Kind != manifest.Heartbeat:
		return ""
	case result.handlesNews():
		return r.means()
	}
	return r.meansReviewed()
}

// queue leaves a systemEvent, with what its sources gave, for the next beat.
func (r *Run) queue(ctx context.Context, work assignment) Product {
	text, holes, err := r.instructions(ctx, work.seen)
	if err != nil {
		return Product{ending: r.badExpression(ctx, "payload.text", err)}
	}
	event := r.showEvent()
	sources := showSourcesWithin(work.shown(), queueTokens-100-llm.Estimate(text+event))
	waits := message.New("run.waitsForBeat", "heartbeat", r.Snapshot.Heartbeat(r.Job.Owner).ID)
	return Product{
		Text: agent.Join(text, sources, event), holes: holes, takesNews: true,
		ending: ending{verdict: record.Pending.For(record.Heartbeat, waits)},
	}
}

// isReleasedEvent reports whether this is a queued event whose heartbeat has gone. Its text is ready, and its sources are handled.
func (r *Run) isReleasedEvent() bool { return r.Record.Text != "" }

// ReleaseEvents lets no event wait for a heartbeat that has gone.
func ReleaseEvents(w *store.Tx, snapshot *workspace.Snapshot) {
	for _, event := range w.QueuedEvents() {
		job := snapshot.Job(event.Job)
		if job == nil || job.Spec.WakeMode != manifest.WakeNextHeartbeat || snapshot.Heartbeat(job.Owner) == nil {
			event.Verdict, event.Waiting = record.Pending.For(record.Running, message.New("run.released")), true
			w.SaveRun(event)
		}
	}
}

// commitEvents gives the events that a beat took up the beat's own fate. After a failed beat they
// wait for the next, unless the model has failed on them too often for that to help.
func (r *Run) commitEvents(w *store.Tx, result Result, beat store.Run, now time.Time) {
	for _, taken := range result.work.events {
		event, _ := w.Run(taken.ID)
		if event.Reason != record.Heartbeat {
			continue // It was released meanwhile.
		}
		if result.succeeded() {
			event.Verdict = beat.Outcome.For(beat.Reason, message.New("run.takenUp", "heartbeat", r.Job.ID, "explanation", beat.Message))
			event.Text, event.Post, event.Model = beat.Text, beat.Post, beat.Model
			follow(w, r.Snapshot, event.Job, r.fields(result.Product), now)
		} else if result.Product.rejected {
			event.Retries++
		}
		if !result.succeeded() && event.Retries >= source.MaxStumbles {
			event.Verdict = beat.Verdict
			r.tell(w, message.New("notice.eventSetAside", "heartbeat", r.Job.ID, "times", event.Retries, "job", event.Job, "text", event.Text), now)
		}
		w.SaveRun(event)
	}
}
