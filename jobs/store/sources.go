package store

import (
	"encoding/json"
	"time"
)

// MaxPages is how many fetched pages a job remembers. The one that it has not fetched for longest goes first.
const MaxPages = 100

// SourceStates returns what each of a job's sources remembers, by name.
func (r *Reader) SourceStates(job string) map[string]json.RawMessage {
	states := map[string]json.RawMessage{}
	var name, state string
	r.each(`SELECT name, state FROM sources WHERE job = $1 AND used_at = 0`, []any{job}, []any{&name, &state}, func() {
		states[name] = json.RawMessage(state)
	})
	return states
}

// SaveSourceState replaces what a source remembers.
func (w *Tx) SaveSourceState(job, name string, state json.RawMessage) {
	w.exec(`INSERT INTO sources (job, name, state) VALUES ($1, $2, $3) ON CONFLICT (job, name) DO UPDATE SET state = excluded.state`,
		job, name, string(state))
}

// PageState returns what a job remembers of a page that it fetches, or nil. No source may have this name.
func (r *Reader) PageState(job, name string) json.RawMessage {
	return scalar[[]byte](r, `SELECT state FROM sources WHERE job = $1 AND name = $2`, job, name)
}

// SavePageState replaces what a job remembers of a page that it has just fetched.
func (w *Tx) SavePageState(job, name string, state json.RawMessage, now time.Time) {
	w.exec(`INSERT INTO sources (job, name, state, used_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (job, name) DO UPDATE SET state = excluded.state, used_at = excluded.used_at`, job, name, string(state), now)
	w.exec(`DELETE FROM sources WHERE job = $1 AND used_at > 0
		AND name NOT IN (SELECT name FROM sources WHERE job = $1 AND used_at > 0 ORDER BY used_at DESC LIMIT $2)`, job, MaxPages)
}

// Answer returns the page that is kept with a source's or a fetched page's state, or nil.
func (r *Reader) Answer(job, name string) []byte {
	return scalar[[]byte](r, `SELECT answer FROM sources WHERE job = $1 AND name = $2`, job, name)
}

// SaveAnswer keeps a page with a state that is stored. It is kept as it is given, so it must hold no secret.
func (w *Tx) SaveAnswer(job, name string, answer []byte) {
	w.exec(`UPDATE sources SET answer = $3 WHERE job = $1 AND name = $2`, job, name, answer)
}
