package store

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/jobs/record"
)

// JobState is what is remembered of a job, apart from its records.
type JobState struct {
	ID string
	ScheduleState
	PausedUntil time.Time
	// PausedBy is who last paused or resumed it.
	PausedBy string
	Progress Progress
	// Fingerprint stands for what its manifest said when it was last loaded. By it, a renamed job is known.
	Fingerprint string
	// LastEvent is when its latest event came or, before any, when it was first loaded.
	LastEvent time.Time
}

// ScheduleState is the scheduler's part of a job's state.
type ScheduleState struct {
	// Timing identifies the schedule that has applied since Since. It is empty while there is none.
	Timing          string
	Since, LastSlot time.Time
	// Days identifies what its table of days holds, if it has one.
	Days string
	// VanishedAt is when the manifest went away, or zero while it is there.
	VanishedAt time.Time
}

// Progress is what a job's runs hand on to each other.
type Progress struct {
	// FirstRun is when the first run that did not fail started.
	FirstRun time.Time `json:"firstRun,omitzero"`
	LastPost time.Time `json:"lastPost,omitzero"`
	// HeldUntil is when quiet hours let the last post go, or zero if they did not hold it.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Failures counts the failed runs in a row, the latest of which failed for FailedAt.
	Failures int           `json:"failures,omitempty"`
	FailedAt record.Reason `json:"failedAt,omitempty"`
	// Announced says that the owner was told of this job's failures. Alarm is the key of the CauseMark of their cause, if other jobs can share it.
	Announced bool   `json:"announced,omitempty"`
	Alarm     string `json:"alarm,omitempty"`
	// Reviewed is a digest of the checklist, sources and tools about which a heartbeat last told its owner.
	// It is AnyChecklist for one that is to take whatever it has now as reviewed.
	Reviewed string `json:"reviewed,omitempty"`
	// Warned has the key of each warning that the owner has heard, and until when it counts as heard without coming again.
	Warned map[string]time.Time `json:"warned,omitempty"`
	// FailingReads counts, for each thing that the job's tools read, the latest runs in a row in which that has failed.
	FailingReads map[string]int `json:"failingReads,omitempty"`
	// Pieces is what the model has made of the parts of news that no run has finished yet. Package run reads it.
	Pieces json.RawMessage `json:"pieces,omitempty"`
	// ToldChannel says that delivery.failuresTo has heard of its failures.
	ToldChannel bool `json:"toldChannel,omitempty"`
	// BlindAt is the time of its latest look, if that had no network.
	BlindAt time.Time `json:"blindAt,omitzero"`
	// Downtimes have been taken out of its alerts' waits since its latest run. A replay does the same.
	Downtimes []Stretch `json:"downtimes,omitempty"`
	// KnewPrivate says that its latest run knew what only its owner may see.
	KnewPrivate bool `json:"knewPrivate,omitempty"`
	// LastEvent is the body of its latest event, if an expression reads that.
	LastEvent string `json:"lastEvent,omitempty"`
	// State is the job's own saved values.
	State map[string]any `json:"state,omitempty"`
}

// Stretch is the time between two moments.
type Stretch struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// AnyChecklist is a value of Progress.Reviewed.
const AnyChecklist = "*"

const selectJobs = `SELECT id, timing, since, last_slot, vanished_at, paused_until, progress, fingerprint, last_event, paused_by, days FROM jobs `

func jobColumns(j *JobState) []any {
	return []any{&j.ID, &j.Timing, millis{&j.Since}, millis{&j.LastSlot}, millis{&j.VanishedAt}, millis{&j.PausedUntil}, fromJSON{&j.Progress},
		&j.Fingerprint, millis{&j.LastEvent}, &j.PausedBy, &j.Days}
}

// Job returns a job's state, which is zero for one never seen.
func (r *Reader) Job(id string) JobState {
	state, _ := first(list(r, jobColumns, selectJobs+`WHERE id = $1`, id))
	return state
}

// Jobs returns every job's state.
func (r *Reader) Jobs() map[string]JobState {
	states := map[string]JobState{}
	for _, state := range list(r, jobColumns, selectJobs) {
		states[state.ID] = state
	}
	return states
}

// SaveScheduleState replaces the scheduler's part of a job's state.
func (w *Tx) SaveScheduleState(job string, r ScheduleState) {
	w.exec(`INSERT INTO jobs (id, timing, since, last_slot, vanished_at, days) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE
		SET timing = excluded.timing, since = excluded.since, last_slot = excluded.last_slot, vanished_at = excluded.vanished_at, days = excluded.days`,
		job, r.Timing, r.Since, r.LastSlot, r.VanishedAt, r.Days)
}

// SaveFingerprint notes that a job has been loaded, and what its manifest says.
func (w *Tx) SaveFingerprint(job, fingerprint string, now time.Time) {
	w.exec(`INSERT INTO jobs (id, fingerprint, last_event) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE
		SET fingerprint = excluded.fingerprint, last_event = COALESCE(NULLIF(jobs.last_event, 0), excluded.last_event)`, job, fingerprint, now)
}

// SaveProgress replaces the runs' part of a job's state.
func (w *Tx) SaveProgress(job string, p Progress) {
	w.exec(`INSERT INTO jobs (id, progress) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET progress = excluded.progress`, job, w.redactedJSON(p))
}

// Pause pauses a job until then. The zero time resumes it.
func (w *Tx) Pause(job string, until time.Time, by string) {
	w.exec(`INSERT INTO jobs (id, paused_until, paused_by) VALUES ($1, $2, $3)
		ON CONFLICT (id) DO UPDATE SET paused_until = excluded.paused_until, paused_by = excluded.paused_by`, job, until, by)
	w.reconsiderAlerts(job)
}

// SaveLastEvent replaces the time from which a job's wait for an event counts.
func (w *Tx) SaveLastEvent(job string, at time.Time) {
	w.exec(`INSERT INTO jobs (id, last_event) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET last_event = excluded.last_event`, job, at)
}

// Silence returns what a job's latest silent turn rested on, or nil.
func (r *Reader) Silence(job string) json.RawMessage {
	return scalar[[]byte](r, `SELECT silence FROM silences WHERE job = $1`, job)
}

// SaveSilence replaces what a job's latest silent turn rested on. Nil forgets it.
func (w *Tx) SaveSilence(job string, silence json.RawMessage) {
	w.exec(`DELETE FROM silences WHERE job = $1`, job)
	if silence != nil {
		w.exec(`INSERT INTO silences (job, silence) VALUES ($1, $2)`, job, w.redactedJSON(silence))
	}
}
