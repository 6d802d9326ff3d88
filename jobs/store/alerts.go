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
	ClearSince time.Time `json:"-"`
	// TakenBy is the name of whoever acknowledged it.
	TakenBy string `json:"takenBy,omitempty"`
	// Post, Reminder and Escalation are its opening post, its latest reminder and its escalation, or 0.
	Post, Reminder, Escalation int64 `json:"-"`
	// ToldAt is when its post was delivered, and RemindedAt when the latest reminder was made.
	ToldAt, RemindedAt time.Time `json:"-"`
	// Due is when to see whether a reminder or the escalation is owed, or zero for never.
	Due time.Time `json:"-"`
}

func (r *Reader) alerts(where string, args ...any) []Alert {
	return list(r, func(a *Alert) []any {
		return []any{&a.Job, &a.Key, &a.State, millis{&a.Since}, millis{&a.ClearSince}, &a.TakenBy,
			&a.Post, &a.Reminder, &a.Escalation, millis{&a.ToldAt}, millis{&a.RemindedAt}, millis{&a.Due}}
	}, `SELECT job, alert_key, state, since, clear_since, taken_by, post, reminder, escalation, told_at, reminded_at, due_at FROM alerts `+where, args...)
}

// Alerts returns every job's alerts, oldest first.
func (r *Reader) Alerts() []Alert { return r.alerts(`ORDER BY since, job, alert_key`) }

// AlertsOf returns a job's alerts, oldest first.
func (r *Reader) AlertsOf(job string) []Alert {
	return r.alerts(`WHERE job = $1 ORDER BY since, alert_key`, job)
}

// DueAlerts returns the alerts whose Due has come.
func (r *Reader) DueAlerts(now time.Time) []Alert {
	return r.alerts(`WHERE due_at > 0 AND due_at <= $1 ORDER BY due_at`, now)
}

// NextAlertDue is the earliest Due of any alert, or zero.
func (r *Reader) NextAlertDue() (next time.Time) {
	r.each(`SELECT MIN(due_at) FROM alerts WHERE due_at > 0`, nil, []any{millis{&next}}, func() {})
	return next
}

// SaveAlert stores an alert under its job and key.
func (w *Tx) SaveAlert(a Alert) {
	w.DeleteAlert(a)
	w.exec(`INSERT INTO alerts (job, alert_key, state, since, clear_since, taken_by, post, reminder, escalation, told_at, reminded_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		a.Job, a.Key, a.State, a.Since, a.ClearSince, a.TakenBy, a.Post, a.Reminder, a.Escalation, a.ToldAt, a.RemindedAt, a.Due)
}

// DeleteAlert forgets an alert.
func (w *Tx) DeleteAlert(a Alert) {
	w.exec(`DELETE FROM alerts WHERE job = $1 AND alert_key = $2`, a.Job, a.Key)
}

// StartAlertClock notes that a post has left the outbox. If it opened an alert, that one's reminders count from now.
func (w *Tx) StartAlertClock(p Post, now time.Time) {
	w.exec(`UPDATE alerts SET told_at = $2, due_at = $2 WHERE post = $1`, p.ID, now)
}
