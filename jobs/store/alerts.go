package store

import "time"

// AlertState is how far an alert has come.
type AlertState string

// The states. An alert that has ended is deleted.
const (
	AlertPending      AlertState = "pending"
	AlertFiring       AlertState = "firing"
	AlertAcknowledged AlertState = "acknowledged"
)

// Alert is a job's condition, for one key, while it holds. The zero State is no alert.
type Alert struct {
	Job   string     `json:"job"`
	Key   string     `json:"key"`
	State AlertState `json:"state"`
	// Since is the first look at which the condition held.
	Since time.Time `json:"since"`
	// ClearSince is the first of the latest looks at which it did not, or zero if it held at the latest.
	ClearSince time.Time `json:"clearSince,omitzero"`
	// TakenBy is the name of whoever acknowledged it.
	TakenBy string `json:"takenBy,omitempty"`
	// Post is its opening post, or 0. The alerts of a group have the same.
	Post int64 `json:"post,omitempty"`
	// Wake, unless zero, is when its job is to look at it again, whether or not a slot or an event comes.
	Wake time.Time `json:"-"`
	AlertDetails
	Reminders `json:"-"`
}

// AlertDetails are what the latest look at an alert has left.
type AlertDetails struct {
	// Text is what its post says of it.
	Text string `json:"text,omitempty"`
	// Urgent says that its reminders and its escalation pass quiet hours.
	Urgent bool `json:"urgent,omitempty"`
	// Rule stands for the expressions that made its key.
	Rule string `json:"rule,omitempty"`
	// Seen is a digest of its latest event. Event is that event, for as long as a wait may need it.
	Seen  string `json:"seen,omitempty"`
	Event string `json:"event,omitempty"`
}

// Reminders is how far an alert's reminders have come.
type Reminders struct {
	// Reminder is its latest reminder and Escalation its escalation, or 0.
	Reminder, Escalation int64
	// ToldAt is when its post was delivered, and RemindedAt when the latest reminder was made.
	ToldAt, RemindedAt time.Time
	// Due is when to see whether a reminder or the escalation is owed, or zero for never.
	Due time.Time
}

// IsOpen reports whether the alert has been posted.
func (a Alert) IsOpen() bool { return a.State == AlertFiring || a.State == AlertAcknowledged }

func (r *Reader) alerts(where string, args ...any) []Alert {
	return list(r, func(a *Alert) []any {
		return []any{&a.Job, &a.Key, &a.State, millis{&a.Since}, millis{&a.ClearSince}, &a.TakenBy, &a.Post, &a.Reminder, &a.Escalation,
			millis{&a.ToldAt}, millis{&a.RemindedAt}, millis{&a.Due}, millis{&a.Wake}, fromJSON{&a.AlertDetails}}
	}, `SELECT job, alert_key, state, since, clear_since, taken_by, post, reminder, escalation,
		told_at, reminded_at, due_at, wake_at, details FROM alerts `+where, args...)
}

// Alerts returns every job's alerts, oldest first.
func (r *Reader) Alerts() []Alert { return r.alerts(`ORDER BY since, job, alert_key`) }

// Alert returns a job's alert with this key.
func (r *Reader) Alert(job, key string) (Alert, bool) {
	return first(r.alerts(`WHERE job = $1 AND alert_key = $2`, job, key))
}

// AlertsOf returns a job's alerts, oldest first.
func (r *Reader) AlertsOf(job string) []Alert {
	return r.alerts(`WHERE job = $1 ORDER BY since, alert_key`, job)
}

// AlertsOn returns the open alerts that a post has opened or escalated, oldest first.
func (r *Reader) AlertsOn(post int64) []Alert {
	return r.alerts(`WHERE post <> 0 AND post IN (SELECT post FROM alerts WHERE post = $1 OR escalation = $1 AND escalation <> 0) ORDER BY since, job, alert_key`, post)
}

// LatestAlertPost returns the latest post to a target that has an open alert of the manifest with this id.
func (r *Reader) LatestAlertPost(manifest, target string) (Post, bool) {
	return first(r.posts(`WHERE target = $3 AND id IN (SELECT post FROM alerts WHERE job = $1 OR substr(job, 1, length($2)) = $2)
		ORDER BY id DESC LIMIT 1`, manifest, manifest+"/", target))
}

// DueAlerts returns the alerts whose Due has come.
func (r *Reader) DueAlerts(now time.Time) []Alert {
	return r.alerts(`WHERE due_at > 0 AND due_at <= $1 ORDER BY due_at`, now)
}

// WakingAlerts returns the alerts whose Wake has come.
func (r *Reader) WakingAlerts(now time.Time) []Alert {
	return r.alerts(`WHERE wake_at > 0 AND wake_at <= $1 ORDER BY wake_at, alert_key`, now)
}

// NextAlertDue is the earliest Due of any alert, or zero.
func (r *Reader) NextAlertDue() (next time.Time) {
	r.each(`SELECT MIN(due_at) FROM alerts WHERE due_at > 0`, nil, []any{millis{&next}}, func() {})
	return next
}

// NextAlertWake is the earliest Wake of any alert, or zero.
func (r *Reader) NextAlertWake() (next time.Time) {
	r.each(`SELECT MIN(wake_at) FROM alerts WHERE wake_at > 0`, nil, []any{millis{&next}}, func() {})
	return next
}

// SaveAlert stores an alert under its job and key.
func (w *Tx) SaveAlert(a Alert) {
	w.DeleteAlert(a)
	w.exec(`INSERT INTO alerts (job, alert_key, state, since, clear_since, taken_by, post, reminder, escalation, told_at, reminded_at, due_at, wake_at, details)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		a.Job, a.Key, a.State, a.Since, a.ClearSince, a.TakenBy, a.Post, a.Reminder, a.Escalation, a.ToldAt, a.RemindedAt, a.Due, a.Wake, w.redactedJSON(a.AlertDetails))
}

// ShareReminders gives an alert's Reminders to the other firing alerts of its post.
func (w *Tx) ShareReminders(a Alert) {
	w.exec(`UPDATE alerts SET reminder = $2, escalation = $3, reminded_at = $4, due_at = $5 WHERE post = $1 AND state = 'firing'`,
		a.Post, a.Reminder, a.Escalation, a.RemindedAt, a.Due)
}

// DeleteAlert forgets an alert.
func (w *Tx) DeleteAlert(a Alert) {
	w.exec(`DELETE FROM alerts WHERE job = $1 AND alert_key = $2`, a.Job, a.Key)
}

// StartAlertClock notes that a post has left the outbox. If it opened alerts, their reminders count from now.
func (w *Tx) StartAlertClock(p Post, now time.Time) {
	w.exec(`UPDATE alerts SET told_at = $2, due_at = $2 WHERE post = $1`, p.ID, now)
}

// reconsiderAlerts makes a job's alerts due at once, so that their next reminders and timers are worked out afresh.
func (w *Tx) reconsiderAlerts(job string) {
	w.exec(`UPDATE alerts SET due_at = 1 WHERE job = $1 AND state = 'firing' AND told_at > 0`, job)
	w.exec(`UPDATE alerts SET wake_at = 1 WHERE job = $1 AND wake_at > 0`, job)
}

// EndedAlert is an alert that was open.
type EndedAlert struct {
	Job     string    `json:"job"`
	Key     string    `json:"key"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	TakenBy string    `json:"takenBy,omitempty"`
	Post    int64     `json:"-"`
	Text    string    `json:"-"`
}

func (r *Reader) endedAlerts(where string, args ...any) []EndedAlert {
	return list(r, func(a *EndedAlert) []any {
		return []any{&a.Job, &a.Key, millis{&a.Since}, millis{&a.Until}, &a.TakenBy, &a.Post, &a.Text}
	}, `SELECT job, alert_key, since, ended_at, taken_by, post, text FROM ended_alerts `+where+` ORDER BY since, job, alert_key`, args...)
}

// EndedAlerts returns the alerts that have ended since then, oldest first.
func (r *Reader) EndedAlerts(since time.Time) []EndedAlert {
	return r.endedAlerts(`WHERE ended_at >= $1`, since)
}

// EndedAlertsOn returns those that a post had opened.
func (r *Reader) EndedAlertsOn(post int64) []EndedAlert {
	return r.endedAlerts(`WHERE post = $1`, post)
}

// AddEndedAlert keeps an alert's end.
func (w *Tx) AddEndedAlert(a EndedAlert) {
	w.exec(`INSERT INTO ended_alerts (job, alert_key, since, ended_at, taken_by, post, text) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		a.Job, a.Key, a.Since, a.Until, a.TakenBy, a.Post, w.redacted(a.Text))
}
