package store

import (
	"maps"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/post"
)

// Mute is a time in which a job, or one of its alerts, posts nothing.
type Mute struct {
	Job string `json:"job"`
	// Key is empty for the whole job.
	Key   string    `json:"key,omitempty"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	By    string    `json:"by,omitempty"`
}

// Mutes are those of one job.
type Mutes []Mute

// Of returns the mutes that cover the alert with this key.
func (all Mutes) Of(key string) Mutes {
	return slices.DeleteFunc(slices.Clone(all), func(m Mute) bool { return m.Key != "" && m.Key != key })
}

// Until returns when the mutes that are on have all ended, or zero if none is on. They must be sorted by their starts.
func (all Mutes) Until(now time.Time) (until time.Time) {
	for _, m := range all {
		if !m.From.After(now) && m.Until.After(now) {
			until, now = m.Until, m.Until
		}
	}
	return until
}

// Mutes returns a job's mutes by their starts, also those that have lately ended.
func (r *Reader) Mutes(job string) Mutes {
	return list(r, func(m *Mute) []any { return []any{&m.Job, &m.Key, millis{&m.From}, millis{&m.Until}, &m.By} },
		`SELECT job, alert_key, starts_at, ends_at, muted_by FROM mutes WHERE job = $1 ORDER BY starts_at`, job)
}

// AddMute stores a mute. It takes the place of those of the same key that overlap it, or that have ended.
func (w *Tx) AddMute(m Mute, now time.Time) {
	w.exec(`DELETE FROM mutes WHERE job = $1 AND alert_key = $2 AND (ends_at <= $5 OR starts_at < $4 AND ends_at > $3)`, m.Job, m.Key, m.From, m.Until, now)
	w.exec(`INSERT INTO mutes (job, alert_key, starts_at, ends_at, muted_by) VALUES ($1, $2, $3, $4, $5)`, m.Job, w.redacted(m.Key), m.From, m.Until, m.By)
	w.reconsiderAlerts(m.Job)
}

// Unmute ends a job's mutes now, or those of one key, and reports whether there were any. Those that have yet to start go too.
func (w *Tx) Unmute(job, key string, now time.Time) bool {
	const which = ` job = $1 AND (alert_key = $2 OR $2 = '') AND ends_at > $3`
	changed := w.exec(`DELETE FROM mutes WHERE starts_at > $3 AND`+which, job, key, now) + w.exec(`UPDATE mutes SET ends_at = $3 WHERE`+which, job, key, now)
	if changed > 0 {
		w.reconsiderAlerts(job)
	}
	return changed > 0
}

const quietFact = Fact[map[string]time.Time]("quiet")

// QuietUntil returns when the quiet that an owner has asked for ends. The owner may be written as a post's target is.
func (r *Reader) QuietUntil(owner string) time.Time {
	return quietFact.Get(r)[post.UserOf(owner)]
}

// SetQuiet replaces an owner's quiet. The zero time ends it.
func (w *Tx) SetQuiet(owner string, until time.Time) {
	all := map[string]time.Time{}
	maps.Copy(all, quietFact.Get(&w.Reader))
	all[owner] = until
	quietFact.Set(w, all)
}
