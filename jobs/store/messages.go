package store

import (
	"slices"
	"time"
)

// Session names a line of messages.
type Session string

// MainSession is an owner's or a member's DM.
func MainSession(user string) Session { return Session("main:" + user) }

// ThreadSession is one thread.
func ThreadSession(channel, thread string) Session {
	return Session("thread:" + channel + ":" + thread)
}

// NamedSession is the history that an owner's jobs keep under a name.
func NamedSession(owner, name string) Session { return Session("named:" + owner + ":" + name) }

// ToldSession holds what jobs outside the main session have posted for an owner, within retention.
func ToldSession(owner string) Session { return Session("told:" + owner) }

// Role says whose words a message is.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// Noted is the text of a Note.
	Noted Role = "note"
	// Told is a post in a ToldSession.
	Told Role = "post"
)

// ChatMessage is a line of a transcript.
type ChatMessage struct {
	ID      int64
	Session Session
	// Owner may recall the message. It is empty for what was said outside an owner's DM.
	Owner string
	Role  Role
	// Job is the job that posted it, or empty in chat.
	Job  string
	At   time.Time
	Text string
}

func (r *Reader) messages(where string, args ...any) []ChatMessage {
	return list(r, func(m *ChatMessage) []any {
		return []any{&m.ID, &m.Session, &m.Owner, &m.Role, &m.Job, millis{&m.At}, &m.Text}
	}, `SELECT id, session, owner, role, job, at, text FROM messages `+where, args...)
}

// AddMessage stores a message, indexes it for its owner's recall, and returns its id.
func (w *Tx) AddMessage(m ChatMessage) int64 {
	m.Text = w.redacted(m.Text)
	id := scalar[int64](&w.Reader, `INSERT INTO messages (session, owner, role, job, at, text) VALUES ($1, $2, $3, $4, $5, $6) RETURNING id`,
		m.Session, m.Owner, m.Role, m.Job, m.At, m.Text)
	if terms := termList(m.Owner, m.Text); terms != "" {
		w.exec(`INSERT INTO terms (term, message) SELECT column1, $1 FROM (VALUES `+terms+`) AS found`, id)
	}
	return id
}

func (w *Tx) deleteMessages(where string, args ...any) (deleted int) {
	all := w.messages(where, args...)
	for _, m := range all {
		if terms := termList(m.Owner, m.Text); terms != "" {
			w.exec(`DELETE FROM terms WHERE message = $1 AND term IN (`+terms+`)`, m.ID)
		}
		w.exec(`DELETE FROM vectors WHERE message = $1`, m.ID)
		w.exec(`DELETE FROM messages WHERE id = $1`, m.ID)
	}
	return len(all)
}

// Transcript is the part of a session that a prompt draws on.
type Transcript struct {
	Summary string
	// Through is the last message that Summary covers, or that a fresh start left behind.
	Through int64
	// Recent follows Through, oldest first.
	Recent []ChatMessage
}

// Transcript returns a session's summary, and the latest messages that it does not cover.
func (r *Reader) Transcript(session Session, limit int) (t Transcript) {
	r.each(`SELECT summary, through FROM sessions WHERE name = $1`, []any{session}, []any{&t.Summary, &t.Through}, func() {})
	t.Recent = r.messages(`WHERE session = $1 AND id > $2 ORDER BY id DESC LIMIT $3`, session, t.Through, limit)
	slices.Reverse(t.Recent)
	return t
}

// HasSession reports whether anything was said in a session.
func (r *Reader) HasSession(session Session) bool {
	return scalar[bool](r, `SELECT TRUE FROM messages WHERE session = $1 LIMIT 1`, session)
}

// SaveSummary stores a summary, unless the session has moved on from the one that it was made from.
func (w *Tx) SaveSummary(session Session, summary string, from, through int64) {
	w.exec(`INSERT INTO sessions (name, summary, through) VALUES ($1, $2, $3) ON CONFLICT (name)
		DO UPDATE SET summary = excluded.summary, through = excluded.through WHERE sessions.through = $4`, session, w.redacted(summary), through, from)
}

// RestartSession leaves all that was said out of the session's later prompts. It can still be recalled.
func (w *Tx) RestartSession(session Session) {
	last := scalar[int64](&w.Reader, `SELECT COALESCE(MAX(id), 0) FROM messages WHERE session = $1`, session)
	w.SaveSummary(session, "", w.Transcript(session, 0).Through, last)
}

// Conversation returns what an owner and the bot have said to each other since then, oldest first. Jobs' posts are not in it.
func (r *Reader) Conversation(owner string, since time.Time) []ChatMessage {
	return r.messages(`WHERE owner = $1 AND owner <> '' AND at >= $2 AND job = '' AND role IN ('user', 'assistant') ORDER BY id`, owner, since)
}

// LatelyTold returns the latest that any job has posted for an owner since then, newest first.
func (r *Reader) LatelyTold(owner string, since time.Time, limit int) []ChatMessage {
	return r.messages(`WHERE owner = $1 AND at >= $2 AND job <> '' ORDER BY at DESC, id DESC LIMIT $3`, owner, since, limit)
}

// ChatActivity counts an owner's messages since then, and gives the time of their latest ever.
func (r *Reader) ChatActivity(owner string, since time.Time) (count int, latest time.Time) {
	r.each(`SELECT at FROM messages WHERE owner = $1 AND role = 'user' ORDER BY at DESC LIMIT 1`, []any{owner}, []any{millis{&latest}}, func() {})
	return scalar[int](r, `SELECT COUNT(*) FROM messages WHERE owner = $1 AND at >= $2 AND role = 'user'`, owner, since), latest
}
