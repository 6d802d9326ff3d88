package outbox

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file is what becomes of posts while they are held. Whether one is held is delivery.Rules.HeldUntil.

// Rehold works out afresh when each held post may leave, after a manifest, a quiet or a mute has changed.
func Rehold(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	for _, p := range w.HeldPosts() {
		job := snapshot.Job(p.Job)
		if !p.Due.After(now) || job == nil && !p.Gathered {
			continue
		}
		var rules delivery.Rules
		hold := delivery.Hold{Quiet: w.QuietUntil(p.Target)}
		if job != nil {
			rules, hold.Muted = delivery.RulesOf(job), mutedUntil(w, p, now)
		}
		// A post that seems to come from the future was made before the clock was set back.
		from := slices.MaxFunc([]time.Time{now, p.CreatedAt}, time.Time.Compare)
		until := cmp.Or(rules.HeldUntil(hold, p.Urgent, from), now)
		if job == nil && p.Job != "" && until.Before(p.Due) { // Its quiet hours have gone with its file, and may be what holds it.
			continue
		}
		w.HoldUntil(p.ID, until)
		if hold.Quiet.After(now) && !p.Gathered {
			p.Gathered = true
			w.AmendPost(p)
		}
	}
}

// mutedUntil returns the end of the mutes that are on for a post's job, or for the one alert that the post is about.
func mutedUntil(w *store.Tx, p store.Post, now time.Time) time.Time {
	job, key := p.Job, ""
	if alerts := w.AlertsOn(cmp.Or(p.Parent, p.ID)); len(alerts) == 1 {
		job, key = alerts[0].Job, alerts[0].Key
	}
	return w.Mutes(job).Of(key).Until(now)
}

// Discard drops a job's held posts, and returns how many there were. An alert that one would have opened goes with it.
func Discard(w *store.Tx, job string) (count int) {
	for _, p := range w.HeldPosts() {
		if p.Job != job {
			continue
		}
		for _, a := range w.AlertsOn(p.ID) {
			w.DeleteAlert(a)
		}
		w.SettleRuns(p.ID, record.Skipped.For(record.Discarded, message.New("run.discarded")))
		w.DeleteHeld(p.ID)
		count++
	}
	return count
}

// gather returns a post that is leaving, with all the others in it that the same quiet has held.
// One that must stay a message of its own, since it is kept up to date or acts, is left out.
func gather(w *store.Tx, snapshot *workspace.Snapshot, p store.Post, now time.Time) store.Post {
	joins := func(other store.Post) bool {
		acts := slices.ContainsFunc(other.Buttons, func(b post.Button) bool { return b.Action.StartsJob() })
		return other.Held && other.Gathered && !other.Alert && !acts && other.Parent == 0 && other.Thread == "" &&
			other.Target == p.Target && !other.Due.After(now)
	}
	if !joins(p) {
		return p
	}
	others := slices.DeleteFunc(w.HeldPosts(), func(other store.Post) bool { return other.ID == p.ID || !joins(other) })
	if len(others) == 0 {
		return p
	}
	parts := []string{snapshot.Say(message.New("post.gathered"))}
	for _, each := range append([]store.Post{p}, others...) {
		title := cmp.Or(each.Job, snapshot.Say(message.New("post.reminder")))
		parts = append(parts, "**"+title+"** · "+each.CreatedAt.In(snapshot.Settings.Zone).Format("01-02 15:04")+"\n"+each.Text)
	}
	p.Kind, p.Job, p.Text, p.Extras = store.JobPost, "", strings.Join(parts, "\n\n"), store.Extras{}
	w.MergeHeld(p, others)
	return p
}
