package run

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// askedTokens is how much of what a run was asked stays in its named session.
const askedTokens = 500

// committer stores one result. It changes nothing in the run or the result, so a transaction that fails can be tried again.
type committer struct {
	*Run
	w      *store.Tx
	result Result
	now    time.Time
}

// Commit stores the finished run: its record, what its sources saw, what it leaves
// in its session and in memory, its post, and the runs that follow from it.
func Commit(w *store.Tx, r *Run, result Result, now time.Time) {
	c := committer{r, w, result, now}
	rec := r.Record
	rec.Verdict, rec.Text, rec.Waiting = result.Verdict, result.text(), false
	for name, number := range result.Tracked {
		w.AddPoint(r.Job.ID, name, store.Point{Time: r.Now, Value: number})
	}
	c.commitBlindness()
	rec.Post = c.commitFindings()
	w.SaveRun(rec)
	c.commitSources()
	c.notifier().answerPress()
	c.commitSilence()
	c.commitSession()
	c.startFollowers()
	c.commitEvents(rec)
	c.commitProgress()
	c.commitTally()
}

// CommitRetry stores a run that is to be tried again at due. What its sources saw stays news.
// With tell, the owner hears of the failure as of any other, since it may last.
func CommitRetry(w *store.Tx, r *Run, result Result, now, due time.Time, tell bool) {
	rec := r.Record
	rec.Verdict = record.Pending.For(record.Retry, result.Detail.Message)
	rec.Retries++
	rec.Due = due
	w.SaveRun(rec)

	c := committer{r, w, result, now}
	for _, look := range result.Seen {
		c.saveState(look.Name, look.Unhandled())
	}
	progress := r.Past.Progress
	if tell {
		c.result.Detail.Message = message.Clauses(result.Detail.Message, message.New("run.eventsWait"))
		progress = c.notifier().health()
	}
	c.saveProgress(progress)
}

func (c committer) notifier() notifier { return notifier(c) }

// postsToDigest reports whether the result goes to a digest in place of a post. It then counts
// as one, so that the job's cooldown and dedupeKey keep repeats out of the digest.
func (c committer) postsToDigest() bool {
	return c.result.Reason == record.NoDelivery && c.Snapshot.FeedsDigest(c.Job)
}

// commitBlindness keeps the time without a network out of the alerts' waits, and notes its start and its end.
func (c committer) commitBlindness() {
	switch before := c.Past.Progress.BlindAt; {
	case c.Offline && before.IsZero():
		alert.MarkOffline(c.w, c.Job.ID, c.now)
	case c.Offline:
		alert.ShiftWaits(c.w, c.Job.ID, store.Stretch{From: before, Until: c.Now})
	case !before.IsZero():
		alert.MarkOnline(c.w, c.Snapshot, c.now)
	}
}

// commitFindings stores the run's posts and what it does to the job's alerts, and returns the row that carries the first post, or 0.
func (c committer) commitFindings() (carrier int64) {
	if c.result.Outcome == record.Failed {
		return 0
	}
	for _, f := range c.result.findings {
		carrier = cmp.Or(carrier, c.commitFinding(f))
	}
	for _, step := range c.result.leftovers {
		alert.Apply(c.w, c.Snapshot, c.Job, step, nil, c.moment())
	}
	told := store.Mark{Kind: store.AlertLimitMark, Job: c.Job.ID, Key: "limit"}
	overLimit := slices.ContainsFunc(c.result.findings, func(f finding) bool { return f.end.verdict.Reason == record.AlertLimit })
	if overLimit && c.w.Mark(told, c.now, c.now.Add(24*time.Hour)) {
		c.notifier().tell(message.New("notice.alertLimit", "job", c.Job.ID, "most", delivery.RulesOf(c.Job).MaxAlerts()))
	}
	return carrier
}

func (c committer) commitFinding(f finding) (carrier int64) {
	var p *store.Post
	if f.address.post != nil {
		p = new(c.preparePost(f))
	} else if c.postsToDigest() {
		c.commitDedupeKey(f.address.dedupeKey, time.Time{})
	}
	if c.Job.Spec.Alert == nil && p != nil {
		return c.w.AddPost(*p)
	}
	for _, step := range f.gate.alerts {
		if f.address.alert != delivery.AlertUnchanged { // The gate could not know what the payload would make.
			step.Change, step.Text, step.Urgent = f.address.alert, f.Product.Text, f.address.urgent
		}
		carrier = alert.Apply(c.w, c.Snapshot, c.Job, step, p, c.moment())
	}
	return carrier
}

// preparePost stores all that goes with a post's having been made, and returns the post.
func (c committer) preparePost(f finding) store.Post {
	p, made, owner := *f.address.post, f.Product, c.Job.Owner
	c.commitDedupeKey(f.address.dedupeKey, p.Due)
	p.Chart = ChartOf(c.Run, c.result)
	for _, id := range made.staged.Resolved {
		c.w.DeleteNote(owner, id)
	}
	said := store.ChatMessage{Session: store.ToldSession(owner), Owner: owner, Role: store.Told, Job: c.Job.ID, At: c.Now, Text: made.Text}
	if p.Known {
		said.Session, said.Role = store.MainSession(owner), store.Assistant
	}
	c.w.AddMessage(said)
	return p
}

// commitDedupeKey starts the rest of the post's dedupeKey, if it has one. heldUntil is zero for a post that is not held.
func (c committer) commitDedupeKey(key string, heldUntil time.Time) {
	if key == "" {
		return
	}
	resting, held := store.Mark{Kind: store.DedupeMark, Job: c.Job.ID, Key: key}, store.Mark{Kind: store.HeldMark, Job: c.Job.ID, Key: key}
	c.w.Unmark(resting) // An urgent post that overtakes a held one starts the rest again.
	c.w.Mark(resting, c.Now, delivery.RulesOf(c.Job).KeyRestsUntil(c.moment()))
	c.w.Unmark(held)
	if !heldUntil.IsZero() {
		c.w.Mark(held, c.Now, heldUntil)
	}
}

func (c committer) commitSources() {
	result := c.result
	for _, look := range result.Seen {
		var state source.State
		var dead []source.Item
		switch {
		case result.handlesNews():
			state = look.Handled()
		case result.Product.rejected && result.work.own:
			state, dead = look.Rejected(result.Product.rejectedLines)
		default:
			state = look.Unhandled()
		}
		c.saveState(look.Name, state)
		c.notifier().tellOfDeadLetters(look, dead)
		c.notifier().tellOfSourceLost(look)
	}
	if !result.succeeded() {
		return
	}
	for address, page := range result.Product.pages {
		state := page.Handled()
		c.w.SavePageState(c.Job.ID, pageName(address), state.Encode(), c.now)
		c.saveAnswer(pageName(address), state)
	}
}

func (c committer) saveState(name string, state source.State) {
	if !reflect.DeepEqual(state, c.Past.Sources[name]) {
		c.w.SaveSourceState(c.Job.ID, name, state.Encode())
		c.saveAnswer(name, state)
	}
}

func (c committer) saveAnswer(name string, state source.State) {
	if state.Answer != nil {
		c.w.SaveAnswer(c.Job.ID, name, state.Answer.Pack())
	}
}

// commitSilence keeps a silence for later runs. Any other turn of the model ends those that were kept.
func (c committer) commitSilence() {
	silences := c.result.Product.silences
	reachedPayload := c.result.work.own || len(c.result.work.events) > 0
	switch {
	case !reachedPayload || c.result.Reason == record.AlertOpen || reflect.DeepEqual(silences, c.Past.Silences):
	case silences == nil:
		c.w.SaveSilence(c.Job.ID, nil)
	default:
		stored, _ := json.Marshal(silences) // It is made of texts, times and values from JSON.
		c.w.SaveSilence(c.Job.ID, stored)
	}
}

// commitSession keeps the exchange in a named session. A turn with nothing to say leaves none.
func (c committer) commitSession() {
	name, named := c.Job.Spec.SessionTarget.Name()
	if !named || !c.result.Spoke() {
		return
	}
	session, made := store.NamedSession(c.Job.Owner, name), c.result.Product
	c.w.AddMessage(store.ChatMessage{Session: session, Role: store.User, At: c.Now, Text: agent.Clip(made.asked, askedTokens)})
	c.w.AddMessage(store.ChatMessage{Session: session, Role: store.Assistant, At: c.now, Text: made.Text})
}

// commitEvents gives the events that a beat took up the beat's own fate. After a failed beat they
// wait for the next, unless the model has failed on them too often for that to help.
func (c committer) commitEvents(beat store.Run) {
	result := c.result
	for _, taken := range result.work.events {
		event, _ := c.w.Run(taken.ID)
		if event.Reason != record.Heartbeat {
			continue // It was released meanwhile.
		}
		if result.succeeded() {
			event.Verdict = beat.Outcome.For(beat.Reason, message.New("run.takenUp", "heartbeat", c.Job.ID, "explanation", beat.Detail.Message))
			event.Text, event.Post, event.Model = beat.Text, beat.Post, beat.Model
			follow(c.w, c.Snapshot, event.Job, result.Product.fields(c.Job), c.now)
		} else if result.Product.rejected {
			event.Retries++
		}
		if !result.succeeded() && event.Retries >= source.MaxRejections {
			event.Verdict = beat.Verdict
			text := agent.Clip(event.Text, agent.ResultTokens)
			c.notifier().tell(message.New("notice.eventSetAside", "heartbeat", c.Job.ID, "times", event.Retries, "job", event.Job, "text", text))
		}
		c.w.SaveRun(event)
	}
}

func (c committer) commitProgress() {
	result, progress := c.result, c.notifier().health()
	if p := result.address.post; p != nil {
		progress.LastPost, progress.HeldUntil = c.moment(), p.Due
	} else if c.postsToDigest() {
		progress.LastPost, progress.HeldUntil = c.moment(), time.Time{}
	}
	if result.Outcome != record.Failed && result.Outcome != record.Skipped {
		progress.FirstRun = cmp.Or(progress.FirstRun, c.Now)
		progress.Warned, progress.FailingReads = c.notifier().tellOfWarnings(), result.failingReads
	}
	if result.succeeded() && c.Job.Spec.Payload.Kind.UsesModel() {
		progress.State, progress.Pieces = result.Product.staged.State, nil
	}
	progress.Reviewed, progress.LastEvent = reviewedAfter(c.Run, result), lastEvent(c.Run)
	progress.BlindAt, progress.KnewPrivate = time.Time{}, c.Snapshot.KnowsPrivate(c.Job)
	if c.Offline {
		progress.BlindAt = c.Now
	}
	c.saveProgress(progress)
}

func (c committer) saveProgress(progress store.Progress) {
	progress.Downtimes = nil
	if pieces := c.result.Product.pieces; len(pieces) > 0 {
		const maxPieces = 500
		progress.Pieces, _ = json.Marshal(pieces[max(len(pieces)-maxPieces, 0):]) // They are texts and values from JSON.
	}
	if !reflect.DeepEqual(progress, c.Past.Progress) {
		c.w.SaveProgress(c.Job.ID, progress)
	}
}

// commitTally counts the run of a job that may call a model, and whether it saved the call.
func (c committer) commitTally() {
	result := c.result
	if !c.Job.Spec.Payload.Kind.UsesModel() || result.Outcome == record.Skipped {
		return
	}
	tally := record.Tally{Job: c.Job.ID, Kind: c.Job.Kind(), Runs: 1}
	if result.Outcome == record.Silent && (!result.Product.done || result.Reason == record.Unchanged) {
		tally.Saved = 1
	}
	c.w.AddTally(c.day(), tally)
}

// startFollowers hands on the run's result or, with alert.each, that of each item that has something new to say.
func (c committer) startFollowers() {
	for _, f := range c.result.findings {
		if c.result.counts() && f.Product.done && f.end.verdict.Reason != record.AlertOpen {
			follow(c.w, c.Snapshot, c.Job.ID, f.Product.fields(c.Job), c.now)
		}
	}
}

// follow starts the jobs that run after this one, with its result as their event.
func follow(w *store.Tx, snapshot *workspace.Snapshot, job string, result scope.Values, now time.Time) {
	for _, next := range snapshot.Followers(job) {
		rec := store.WaitingRun(next.ID, record.ByJob, now)
		event, _ := json.Marshal(result) // Its values came from JSON.
		rec.Event = string(event)
		AddEvent(w, snapshot, next, rec)
	}
}

// AddEvent queues a run whose sender cannot be asked to try again. If too many wait, it is skipped, and the owner is told.
func AddEvent(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, rec store.Run) {
	if w.CountWaitingRuns(job.ID) >= MaxWaiting {
		rec.Verdict, rec.Waiting, rec.Event = record.Skipped.For(record.Overlap, message.New("run.backlog", "most", MaxWaiting)), false, ""
		TellOfDroppedEvent(w, snapshot, job, rec.Verdict, rec.ScheduledAt)
	}
	w.AddRun(rec)
}
