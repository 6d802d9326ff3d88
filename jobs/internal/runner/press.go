package runner

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// pressEvent is `event` in a run that a button has started. Channel and Thread are where its result goes.
type pressEvent struct {
	User    string `json:"user"`
	Job     string `json:"job"`
	Key     string `json:"key"`
	Channel string `json:"channel"`
	Thread  string `json:"thread"`
}

// Press is a click on one of a manifest's [actions].
type Press struct {
	// User has pressed, and is called Name.
	User, Name string
	// Token is the post's, and Action the name in [actions].
	Token, Action string
}

// QueuePress starts the action's job and takes its button off the post, so that it is started once. It returns that job's id.
func QueuePress(w *store.Tx, snapshot *workspace.Snapshot, press Press, now time.Time) (string, error) {
	p, _ := w.PostWith(press.Token)
	job := snapshot.Job(p.Job)
	if job == nil {
		return "", message.Error("request.postGone")
	}
	action, declared := job.Spec.Actions[press.Action]
	isIt := func(b post.Button) bool { return b.Action == post.JobAction(press.Action) }
	switch {
	case !declared || snapshot.Job(action.Job) == nil || !snapshot.Job(action.Job).Spec.Enabled:
		return "", message.Error("request.actionGone", "path", job.Path)
	case !snapshot.Settings.IsOwner(press.User) && (action.By != manifest.Members || !snapshot.Settings.Admits(press.User)):
		return "", message.Error("request.ownersPress")
	case snapshot.KnowsPrivate(snapshot.Job(action.Job)) && post.UserOf(p.Target) != job.Owner,
		snapshot.PrivacyOf(snapshot.Job(action.Job)) == record.Personal && !snapshot.Settings.IsOwner(post.UserOf(p.Target)):
		return "", message.Error("request.actionGone", "path", job.Path) // The post is from before the job moved to its owner's DM.
	case !slices.ContainsFunc(p.Buttons, isIt):
		return "", message.Error("request.pressedAlready")
	case p.Waiting && p.TS == "": // Slack's answer was lost, so the thread for the result is not known yet.
		return "", message.Error("request.pressTooSoon")
	}
	about := pressEvent{User: press.User, Job: job.ID, Channel: cmp.Or(p.Channel, p.Target), Thread: cmp.Or(p.Thread, p.TS)}
	posts := []store.Post{p}
	if alerts := w.AlertsOn(p.ID); len(alerts) > 0 {
		about.Job, about.Key = alerts[0].Job, alerts[0].Key
		if escalation, found := w.Post(alerts[0].Escalation); found {
			posts = append(posts, escalation)
		}
	} else if ended := w.EndedAlertsOn(p.ID); len(ended) > 0 {
		about.Key = ended[0].Key
	}
	for _, each := range posts {
		each.Buttons = slices.DeleteFunc(each.Buttons, isIt)
		each.Pressed = append(each.Pressed, snapshot.Say(message.New("post.pressed", "name", press.Name, "label", action.Label)))
		outbox.Update(w, each, now)
	}
	rec := store.WaitingRun(action.Job, record.ByAction, now)
	event, _ := json.Marshal(about) // It is made of texts.
	rec.Event, rec.By = string(event), press.User
	w.AddRun(rec)
	return action.Job, nil
}
