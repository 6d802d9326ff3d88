package command

import (
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// alertInfo is an alert as it is shown.
type alertInfo struct {
	Job     string           `json:"job"`
	Key     string           `json:"key"`
	State   store.AlertState `json:"state"`
	Since   time.Time        `json:"since"`
	TakenBy string           `json:"takenBy,omitempty"`
}

// alertsOf returns the alerts of these jobs, oldest first, as the caller may see them.
func (c Caller) alertsOf(ctx context.Context, jobs ...*workspace.Job) ([]alertInfo, error) {
	all, err := c.Alerts(ctx)
	shown := []alertInfo{}
	for _, a := range all {
		if job := jobOf(a, jobs); job != nil {
			shown = append(shown, c.shownAlert(job, a))
		}
	}
	return shown, err
}

// jobOf returns an alert's job, or nil if it is not among these.
func jobOf(a store.Alert, jobs []*workspace.Job) *workspace.Job {
	at := slices.IndexFunc(jobs, func(job *workspace.Job) bool { return job.ID == a.Job })
	if at < 0 {
		return nil
	}
	return jobs[at]
}

// shownAlert returns an alert in its job's zone, and without its key if the caller may not see that.
func (c Caller) shownAlert(job *workspace.Job, a store.Alert) alertInfo {
	shown := alertInfo{Job: a.Job, State: a.State, Since: a.Since.In(job.Zone), TakenBy: a.TakenBy}
	if c.seesKeys(job) {
		shown.Key = a.Key
	}
	return shown
}

// seesKeys reports whether the caller may see a job's alert keys, which come from what it has read.
func (c Caller) seesKeys(job *workspace.Job) bool {
	return job.OpenToOwners() || c.reads(job) && c.Steers == ""
}

func alertName(job, key string) message.Message {
	if key == "" {
		return message.Quote(job)
	}
	return message.New("alertList.keyed", "job", job, "key", key)
}

func (c Caller) alertEntry(a alertInfo) view.Entry {
	since := c.moment(a.Since.Truncate(time.Second))
	entry := func(tone view.Tone, state message.Message) view.Entry {
		return view.Entry{Tone: tone, Title: c.say(alertName(a.Job, a.Key)), Lines: []string{c.say(state)}}
	}
	switch a.State {
	case store.AlertPending:
		return entry(view.Waiting, message.New("alertList.pending", "time", since))
	case store.AlertAcknowledged:
		return entry(view.Warning, message.New("alertList.acknowledged", "time", since, "name", a.TakenBy))
	default:
		return entry(view.Bad, message.New("alertList.firing", "time", since))
	}
}

// openAlerts is the top of the Home tab: first those that nobody has taken. With none it is empty.
func (c Caller) openAlerts(ctx context.Context) (view.View, error) {
	const most = 15
	all, err := c.alertsOf(ctx, c.Snapshot().Jobs...)
	inState := func(state store.AlertState) []alertInfo {
		return slices.DeleteFunc(slices.Clone(all), func(a alertInfo) bool { return a.State != state })
	}
	open := slices.Concat(inState(store.AlertFiring), inState(store.AlertAcknowledged))
	if len(open) == 0 {
		return nil, err
	}
	top := view.View{c.heading(message.New("alertList.title"))}
	for _, a := range open[:min(len(open), most)] {
		top = append(top, c.alertEntry(a))
	}
	if len(open) > most {
		top = append(top, c.note(message.New("alertList.more", "count", len(open)-most)))
	}
	return top, err
}

type alerts struct {
	Since string `shown:"" placeholder:"30d" help:"List those that have ended in this time, and each job's share of it without one."`
}

func (a alerts) Answer(ctx context.Context, c Caller) (Answer, error) {
	if a.Since != "" {
		return c.pastAlerts(ctx, a.Since)
	}
	all, err := c.alertsOf(ctx, c.Snapshot().Jobs...)
	answer := view.View{c.heading(message.New("alertList.title"))}
	for _, a := range all {
		answer = append(answer, c.alertEntry(a))
	}
	if len(all) == 0 {
		answer = append(answer, c.note(message.New("alertList.none")))
	}
	return Answer{View: answer, JSON: all}, err
}

type ack struct {
	Job string `arg:"" help:"The job's id."`
	Key string `arg:"" optional:"" help:"The key that alerts shows. Default: all the job's open alerts."`
}

func (k ack) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(k.Job)
	if err != nil {
		return Answer{}, err
	}
	meant, err := c.Acknowledge(ctx, c.NameOf(ctx, c.User), func(r *store.Reader) []store.Alert { return k.meant(r, c, found.jobs) })
	if err != nil {
		return Answer{}, err
	}
	if len(meant) == 0 {
		return Answer{}, message.Error("alertList.noneOpen", "alert", alertName(found.name, k.Key))
	}
	var answer view.View
	for _, a := range meant {
		shown := c.shownAlert(jobOf(a, found.jobs), a)
		answer = append(answer, c.text(Taken(a, alertName(shown.Job, shown.Key))))
	}
	after, err := c.alertsOf(ctx, found.jobs...)
	return Answer{View: answer, JSON: after}, err
}

// meant returns the open alerts that the command is about. With no key, that is
// all of them or, in a post's thread, those of that post.
func (k ack) meant(r *store.Reader, c Caller, jobs []*workspace.Job) []store.Alert {
	all := r.Alerts()
	if c.Steers != "" && k.Key == "" {
		root, _ := r.PostAt(c.Turn.Channel, c.Turn.Thread)
		if onPost := r.AlertsOn(root.ID); len(onPost) > 0 || jobs[0].Spec.Alert != nil && jobs[0].Spec.Alert.Key+jobs[0].Spec.Alert.Each != "" {
			all = onPost
		}
	}
	return slices.DeleteFunc(all, func(a store.Alert) bool {
		job := jobOf(a, jobs)
		return job == nil || !a.IsOpen() || k.Key != "" && (a.Key != k.Key || !c.seesKeys(job))
	})
}

// Taken says what came of acknowledging an alert, given how it stood before.
func Taken(before store.Alert, name message.Message) message.Message {
	switch before.State {
	case store.AlertFiring:
		return message.New("alertList.taken", "alert", name)
	case store.AlertAcknowledged:
		return message.New("alertList.takenAlready", "alert", name, "name", before.TakenBy)
	default:
		return message.New("alertList.over")
	}
}
