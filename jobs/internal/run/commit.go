package run

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// askedTokens is how much of what a run was asked stays in its named session.
const askedTokens = 500

// counts reports whether what the payload did is kept. It is not after a failure,
// nor after a cooldown, in which the payload ran only to see whether its result was urgent.
func (result Result) counts() bool {
	return result.Outcome != record.Failed && result.Reason != record.Cooldown
}

// succeeded reports whether the payload was carried out, and that counts.
func (result Result) succeeded() bool { return result.Product.done && result.counts() }

// handlesNews reports whether what the sources showed has been dealt with.
func (result Result) handlesNews() bool {
	return result.work.own && result.Product.takesNews && result.counts()
}

// Spoke reports whether the run has added to its session, or to what its owner can recall.
func (result Result) Spoke() bool {
	return result.succeeded() && result.Reason != record.Model && result.Reason != record.Unchanged
}

// postsToDigest reports whether a result goes to a digest in place of a post. It then counts
// as one, so that the job's cooldown and dedupeKey keep repeats out of the digest.
func (r *Run) postsToDigest(result Result) bool {
	return result.Reason == record.NoDelivery && r.Snapshot.FeedsDigest(r.Job)
}

// Commit stores the finished run: its record, what its sources saw, what it leaves
// in its session and in memory, its post, and the runs that follow from it.
// It changes nothing in r or in result, so a transaction that fails can be tried again.
func (r *Run) Commit(w *store.Tx, result Result, now time.Time) {
	rec := r.Record
	rec.Verdict, rec.Text, rec.Waiting = result.Verdict, result.Product.Text, false
	for name, number := range result.gate.numbers {
		w.AddPoint(r.Job.ID, name, store.Point{Time: r.Vars.Now, Value: number})
	}
	if result.address.post != nil {
		rec.Post = r.commitPost(w, result)
	} else if r.postsToDigest(result) {
		r.commitDedupeKey(w, result.address.dedupeMark, time.Time{})
	}
	w.SaveRun(rec)
	r.commitSources(w, result, now)
	r.commitAlerts(w, result, rec.Post, now)
	r.commitSilence(w, result)
	r.commitSession(w, result, now)
	if result.succeeded() {
		follow(w, r.Snapshot, r.Job.ID, r.fields(result.Product), now)
	}
	r.commitEvents(w, result, rec, now)
	r.commitProgress(w, result, now)
	r.commitTally(w, result)
}

// CommitRetry stores a run that is to be tried again at due. What its sources saw stays news.
func (r *Run) CommitRetry(w *store.Tx, result Result, due time.Time) {
	rec := r.Record
	rec.Verdict = record.Pending.For(record.Retry, result.Detail.Message)
	rec.Retries++
	rec.Due = due
	w.SaveRun(rec)
	for _, reading := range result.Seen {
		r.saveState(w, reading.Name, reading.Unhandled())
	}
}

// commitSession keeps the exchange in a named session. A turn with nothing to say leaves none.
func (r *Run) commitSession(w *store.Tx, result Result, now time.Time) {
	name, named := r.Job.Spec.SessionTarget.Name()
	if !named || !result.Spoke() {
		return
	}
	session := store.NamedSession(r.Job.Owner, name)
	w.AddMessage(store.ChatMessage{Session: session, Role: store.User, At: r.Vars.Now, Text: agent.Clip(result.Product.asked, askedTokens)})
	w.AddMessage(store.ChatMessage{Session: session, Role: store.Assistant, At: now, Text: result.Product.Text})
}

func (r *Run) commitSources(w *store.Tx, result Result, now time.Time) {
	for _, reading := range result.Seen {
		state := reading.Unhandled()
		var deadLettered []source.Item
		if result.handlesNews() {
			state = reading.Handled()
		} else if result.Product.rejected && result.work.own {
			state, deadLettered = reading.Rejected()
		}
		r.saveState(w, reading.Name, state)
		r.tellOfDeadLetters(w, reading, deadLettered, now)
		r.tellOfSourceLost(w, reading, now)
	}
}

func (r *Run) saveState(w *store.Tx, name string, state source.State) {
	if !reflect.DeepEqual(state, r.past.sources[name]) {
		stored, _ := json.Marshal(state) // It is made of texts, times and valid JSON.
		w.SaveSourceState(r.Job.ID, name, stored)
	}
}

func (r *Run) commitProgress(w *store.Tx, result Result, now time.Time) {
	progress := r.commitHealth(w, result, now)
	if p := result.address.post; p != nil {
		progress.LastPost, progress.HeldUntil = r.moment(), p.Due
	} else if r.postsToDigest(result) {
		progress.LastPost, progress.HeldUntil = r.moment(), time.Time{}
	}
	if result.Outcome != record.Failed && result.Outcome != record.Skipped {
		progress.FirstRun = cmp.Or(progress.FirstRun, r.Vars.Now)
	}
	if result.succeeded() && r.Job.Spec.Payload.Kind.UsesModel() {
		progress.State = result.Product.staged.State
	}
	progress.Reviewed = r.reviewedAfter(result)
	if !reflect.DeepEqual(progress, r.past.progress) {
		w.SaveProgress(r.Job.ID, progress)
	}
}

// commitTally counts the run of a job that may call a model, and whether it saved the call.
func (r *Run) commitTally(w *store.Tx, result Result) {
	if !r.Job.Spec.Payload.Kind.UsesModel() || result.Outcome == record.Skipped {
		return
	}
	tally := record.Tally{Job: r.Job.ID, Kind: r.Job.Kind(), Runs: 1}
	if result.Outcome == record.Silent && (!result.Product.done || result.Reason == record.Unchanged) {
		tally.Saved = 1
	}
	w.AddTally(r.day(), tally)
}

// follow starts the jobs that run after this one, with its result as their event.
func follow(w *store.Tx, snapshot *workspace.Snapshot, job string, result map[string]any, now time.Time) {
	for _, next := range snapshot.Followers(job) {
		rec := Waiting(next.ID, record.ByJob, now)
		if w.CountWaitingRuns(next.ID) < MaxWaiting {
			event, _ := json.Marshal(result) // Its values came from JSON.
			rec.Event = string(event)
		} else {
			rec.Verdict, rec.Waiting = record.Skipped.For(record.Overlap, message.New("run.backlog", "most", MaxWaiting)), false
		}
		w.AddRun(rec)
	}
}
