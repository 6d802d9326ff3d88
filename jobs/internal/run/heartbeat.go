package run

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file holds the events that wait for a heartbeat: how they are queued, taken up and released.

// assignment is what the payload is to work on.
type assignment struct {
	*variables
	// own says that the job's own work is to be done. Without it, a beat goes on for its events alone.
	own bool
	// events are the queued ones that this beat takes up.
	events []store.Run
}

// assign reports false if the gate has left nothing to do. Queued events do not wait for a beat's own sources or conditions.
func assign(r *Run, v *variables, g gate) (assignment, bool) {
	work := assignment{variables: v, own: !g.ending.ends(), events: r.Owner.Queued}
	return work, work.own || len(work.events) > 0 && g.ending.verdict.Reason != record.Condition
}

// shown returns the looks that the model sees.
func (a assignment) shown() []*source.Assessed {
	if !a.own {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.seen), func(look *source.Assessed) bool { return look.Spec.Show == manifest.ShowNone })
}

func loadQueued(db *store.Reader, snapshot *workspace.Snapshot, job *workspace.Job) (queued []store.Run) {
	if beat := snapshot.Heartbeat(job.Owner); beat == nil || beat.ID != job.ID {
		return nil
	}
	for _, event := range db.QueuedEvents() {
		if from := snapshot.Job(event.Job); from != nil && from.Owner == job.Owner {
			queued = append(queued, event)
		}
	}
	return queued
}

// eventList lists events, and equal ones once.
func eventList(events []store.Run) string {
	var entries []string
	for _, event := range events {
		if entry := "- " + event.Text; !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, "\n")
}

// idleBeat is a heartbeat with nothing to check.
type idleBeat struct{}

func isIdleBeat(r *Run) bool {
	canLook := len(r.Job.Sources) > 0 || len(r.Job.Spec.Payload.Tools) > 0
	canWatch := r.Job.Spec.Memory && len(r.Owner.Watches) > 0 && canLook
	return r.Job.Spec.Payload.Kind == manifest.Heartbeat && len(r.Owner.Queued) == 0 && r.Job.Checklist == "" && !canWatch
}

func (idleBeat) produce(_ context.Context, r *Run, _ Deps, _ assignment, _ *Trace) Product {
	return Product{takesNews: true, ending: silent(record.Empty, message.New("run.nothingToCheck", "file", r.Job.Spec.Payload.File))}
}

// queuedEvent leaves a systemEvent, with what its sources gave, for the next beat.
type queuedEvent struct{}

func (queuedEvent) produce(ctx context.Context, r *Run, _ Deps, work assignment, _ *Trace) Product {
	text, values, holes, err := instructions(ctx, r, work)
	if err != nil {
		return Product{ending: badExpression(ctx, r, "payload.text", err)}
	}
	waits := message.New("run.waitsForBeat", "heartbeat", r.Snapshot.Heartbeat(r.Job.Owner).ID)
	return Product{
		Text: agent.Join(text, show(slices.Concat(material(r, work), values))), holes: holes, takesNews: true,
		ending: ending{verdict: record.Pending.For(record.Heartbeat, waits)},
	}
}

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

// A heartbeat reviews its checklist once whenever that, or what it can check with, has
// changed: the model is asked to tell the owner which lines it has no way to check.

// checklistDigest stands for a heartbeat's checklist, sources, tools and skills.
func checklistDigest(job *workspace.Job) string {
	var sources []string
	for _, s := range job.Sources {
		sources = append(sources, s.Name+" "+string(s.Spec.Kind))
	}
	return reuse.Fingerprint(job.Checklist, sources, job.Spec.Payload.Tools, job.Spec.Payload.Skills)
}

func owesReview(r *Run, work assignment) bool {
	reviewed := r.Past.Progress.Reviewed
	return work.own && r.Job.Checklist != "" && reviewed != store.AnyChecklist && reviewed != checklistDigest(r.Job)
}

// reviewedAfter returns the digest to store. A beat that did not get through its checklist leaves the review for the next.
func reviewedAfter(r *Run, result Result) string {
	switch reviewed := r.Past.Progress.Reviewed; {
	case r.Job.Spec.Payload.Kind != manifest.Heartbeat:
		return ""
	case result.handlesNews() || reviewed == store.AnyChecklist:
		return checklistDigest(r.Job)
	default:
		return reviewed
	}
}
