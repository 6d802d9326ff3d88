package run

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// This file holds the events that wait for a heartbeat: how they are queued, taken up, released and ended.

// queueTokens caps the queued events of one beat. The rest wait for the next.
const queueTokens = 4000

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
			event.Verdict = beat.Outcome.For(beat.Reason, message.New("run.takenUp", "heartbeat", r.Job.ID, "explanation", beat.Detail.Message))
			event.Text, event.Post, event.Model = beat.Text, beat.Post, beat.Model
			follow(w, r.Snapshot, event.Job, r.fields(result.Product), now)
		} else if result.Product.rejected {
			event.Retries++
		}
		if !result.succeeded() && event.Retries >= source.MaxRejections {
			event.Verdict = beat.Verdict
			r.tell(w, message.New("notice.eventSetAside", "heartbeat", r.Job.ID, "times", event.Retries, "job", event.Job, "text", event.Text), now)
		}
		w.SaveRun(event)
	}
}
