package store

import "time"

// NoteKind says what a note is for.
type NoteKind string

// The kinds of note.
const (
	Watch    NoteKind = "watch"
	Handled  NoteKind = "handled"
	FactNote NoteKind = "fact"
	Reminder NoteKind = "reminder"
	// A Preference is what the owner wants of a job's posts, and Unwanted a post of which they want fewer.
	Preference NoteKind = "preference"
	Unwanted   NoteKind = "unwanted"
)

// Note is an entry of an owner's shared memory.
type Note struct {
	ID    int64    `json:"id"`
	Owner string   `json:"-"`
	Kind  NoteKind `json:"kind"`
	Text  string   `json:"text"`
	// Job is the one job that a Preference or an Unwanted post is for, if there is one.
	Job       string    `json:"job,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	// Urgent says that a post about a watch passes quiet hours.
	Urgent bool `json:"urgent,omitempty"`
	// Expires is when a reminder is posted, or another note is dropped. It is zero for one that stays.
	Expires time.Time `json:"expires,omitzero"`
}

func (r *Reader) notes(where string, args ...any) []Note {
	return list(r, func(n *Note) []any {
		return []any{&n.ID, &n.Owner, &n.Kind, &n.Job, &n.Text, millis{&n.CreatedAt}, millis{&n.Expires}, &n.Urgent}
	}, `SELECT n.id, n.owner, n.kind, n.job, m.text, m.at, n.expires_at, n.urgent FROM notes n JOIN messages m ON m.id = n.message `+where, args...)
}

// Notes returns an owner's notes of one kind, newest first.
func (r *Reader) Notes(owner string, kind NoteKind, limit int) []Note {
	return r.notes(`WHERE n.owner = $1 AND n.kind = $2 ORDER BY n.id DESC LIMIT $3`, owner, kind, limit)
}

// ExpiredNotes returns every note whose time has come, soonest first.
func (r *Reader) ExpiredNotes(now time.Time) []Note {
	return r.notes(`WHERE n.expires_at > 0 AND n.expires_at <= $1 ORDER BY n.expires_at, n.id`, now)
}

// NextExpiry is when the next note's time comes, or zero.
func (r *Reader) NextExpiry() (next time.Time) {
	r.each(`SELECT MIN(expires_at) FROM notes WHERE expires_at > 0`, nil, []any{millis{&next}}, func() {})
	return next
}

// MaxPreferences is how many preferences, and how many unwanted posts, are kept for one job, and for all.
const MaxPreferences = 50

// Preferences returns an owner's preferences and unwanted posts for one job, and those for no job in particular, newest first.
func (r *Reader) Preferences(owner, job string) []Note {
	return r.notes(`WHERE n.owner = $1 AND n.kind IN ('preference', 'unwanted') AND n.job IN ($2, '') ORDER BY n.id DESC`, owner, job)
}

// AddNote stores a note. A preference or an unwanted post takes the place of its like, and of the oldest if there are too many.
func (w *Tx) AddNote(n Note) {
	text := ChatMessage{Session: Session("notes:" + n.Owner), Owner: n.Owner, Role: Noted, At: n.CreatedAt, Text: n.Text}
	if n.Kind == Preference || n.Kind == Unwanted {
		text.Owner = "" // Recall would bring it to other jobs.
		for place, earlier := range w.notes(`WHERE n.owner = $1 AND n.kind = $2 AND n.job = $3 ORDER BY n.id DESC`, n.Owner, n.Kind, n.Job) {
			if earlier.Text == n.Text || place >= MaxPreferences-1 {
				w.DeleteNote(n.Owner, earlier.ID)
			}
		}
	}
	w.exec(`INSERT INTO notes (owner, kind, job, message, expires_at, urgent) VALUES ($1, $2, $3, $4, $5, $6)`,
		n.Owner, n.Kind, n.Job, w.AddMessage(text), n.Expires, n.Urgent)
}

// DeleteNote drops an owner's note from memory and from recall, and reports whether it was there.
func (w *Tx) DeleteNote(owner string, id int64) bool {
	message := scalar[int64](&w.Reader, `DELETE FROM notes WHERE owner = $1 AND id = $2 RETURNING message`, owner, id)
	w.deleteMessages(`WHERE id = $1`, message)
	return message != 0
}
