package run

import (
	"encoding/json"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Load reads a run's inputs from the database. It reads only what the job uses.
func Load(db *store.Reader, snapshot *workspace.Snapshot, job *workspace.Job, rec store.Run, now time.Time) *Run {
	r := &Run{Snapshot: snapshot, Job: job, Inputs: Inputs{Record: rec, Now: now.In(job.Zone)}}
	state := db.Job(job.ID)
	r.Past = loadPast(db, r, state.Progress)
	r.Owner = loadSurroundings(db, r, state)
	if rec.Trigger == record.ByTimer && rec.Event != "" {
		_ = json.Unmarshal([]byte(rec.Event), &r.OnlyKey) // Package alert wrote it.
		waiting, _ := alert.Find(r.Past.Alerts, *r.OnlyKey)
		r.Record.Event = waiting.Event
	}
	return r
}

// IsStaleTimer reports whether the run was to end a wait that has ended otherwise meanwhile.
func (r *Run) IsStaleTimer() bool { return r.OnlyKey != nil && r.Record.Event == "" }

// Restore stores a Past, less its series, so that Load gives it again.
func Restore(w *store.Tx, job string, past Past) {
	w.SaveProgress(job, past.Progress)
	for name, state := range past.Sources {
		w.SaveSourceState(job, name, state.Encode())
	}
	for _, a := range past.Alerts {
		a.Job = job
		w.SaveAlert(a)
	}
	for kind, marks := range map[store.MarkKind]map[string]time.Time{store.DedupeMark: past.Resting, store.HeldMark: past.Held} {
		for key, until := range marks {
			w.Mark(store.Mark{Kind: kind, Job: job, Key: key}, time.Time{}, until)
		}
	}
	if past.Silences != nil {
		stored, _ := json.Marshal(past.Silences) // It was read from JSON.
		w.SaveSilence(job, stored)
	}
}

func loadPast(db *store.Reader, r *Run, progress store.Progress) Past {
	job := r.Job
	past := Past{Progress: progress, Sources: map[string]source.State{}, Series: map[string][]store.Point{}}
	if len(job.Sources) > 0 {
		stored := db.SourceStates(job.ID)
		for _, s := range job.Sources {
			past.Sources[s.Name] = loadState(db, job.ID, s.Name, s, stored[s.Name])
		}
	}
	for _, track := range job.Tracks {
		if job.Uses("series."+track.Name) || track.Name == job.Spec.Delivery.Chart {
			past.Series[track.Name] = Points(db, r.Snapshot, job, track.Name, r.Now)
		}
	}
	if job.Spec.Alert != nil {
		past.Alerts = db.AlertsOf(job.ID)
	}
	if job.DedupeKey != nil {
		past.Resting, past.Held = db.Marks(store.DedupeMark, job.ID, r.Now), db.Marks(store.HeldMark, job.ID, r.Now)
	}
	if job.Spec.Reuse > 0 {
		_ = json.Unmarshal(db.Silence(job.ID), &past.Silences) // It stays nil if there is none.
	}
	return past
}

func loadState(db *store.Reader, job, name string, s *source.Source, stored json.RawMessage) source.State {
	state := source.DecodeState(stored)
	if s.WantsAnswer(state) {
		state.Answer = source.UnpackAnswer(db.Answer(job, name))
	}
	return state
}

// LoadPage returns what a job remembers of a page that its model fetches.
func LoadPage(db *store.Reader, job, address string, s *source.Source) source.State {
	return loadState(db, job, pageName(address), s, db.PageState(job, pageName(address)))
}

// pageName is no identifier, so that no source has it.
func pageName(address string) string { return "fetch " + reuse.Fingerprint(address) }

func loadSurroundings(db *store.Reader, r *Run, state store.JobState) Surroundings {
	job, notes := r.Job, memory.Memory{Owner: r.Job.Owner, Now: r.Now}
	s := Surroundings{LastEvent: state.LastEvent, Queued: loadQueued(db, r.Snapshot, job)}
	s.Paused = job.Spec.Alert != nil && !r.Record.Trigger.IsByPerson() && state.PausedUntil.After(r.Now)
	if r.Record.Trigger != record.ByAction { // Whoever has pressed a button is answered.
		s.Mutes = db.Mutes(job.ID)
		if !job.Spec.Delivery.Reply || r.Record.Trigger != record.ByMessage {
			s.QuietUntil = db.QuietUntil(job.Target())
		}
	}
	if job.ReadsMemory() || job.Uses("watches") {
		s.Watches = notes.Watches(db)
	}
	if job.Spec.Payload.Kind.UsesModel() {
		s.Preferences = notes.Preferences(db, job.ID, job.PostsToOwnerAlone() && r.Record.Trigger != record.ByAction)
	}
	if len(job.Spec.Payload.Tools) > 0 {
		s.NotesOwner = tool.NotesOwner.Get(db)
	}
	if job.Uses("chat") {
		count, latest := db.ChatActivity(job.Owner, scope.Midnight(r.Now))
		s.Chat = scope.Chat{MessagesToday: count, Idle: scope.Since(latest, r.Now)}
	}
	if job.Uses("usage") {
		for _, tally := range db.Tallies(r.day()) {
			s.Usage.TokensToday += tally.Tokens()
			s.Usage.USDToday += tally.KnownUSD()
		}
	}
	return s
}

// Points returns a job's tracked number within retention, oldest first, with times in the job's zone.
func Points(db *store.Reader, snapshot *workspace.Snapshot, job *workspace.Job, name string, now time.Time) []store.Point {
	points := db.Points(job.ID, name, now.Add(-snapshot.Settings.Retention.Std()))
	for i := range points {
		points[i].Time = points[i].Time.In(job.Zone)
	}
	return points
}
