package store

import "time"

// Turn is a person's message, stored until it is answered and then kept so that it is not answered twice.
type Turn struct {
	ID      int64
	Session Session
	Speaker string
	// Direct marks a DM with the bot, or a thread in one.
	Direct              bool
	Channel, TS, Thread string
	Text                string
	At                  time.Time
	// Attached is what came with the words, or nil.
	Attached *Attached

	// Effects, Starts, Waiting and Due are as in Run.
	Effects bool
	Starts  int
	Waiting bool
	Due     time.Time
}

// Unprompted reports whether Vigil began the turn itself. No message stands behind such a turn, so its Channel is the person.
func (t Turn) Unprompted() bool { return t.Channel == t.Speaker }

// Attached is what a message has beside the person's own words. It is dropped once the turn is answered.
type Attached struct {
	// Quoted is what others wrote: forwarded messages and pasted tables.
	Quoted string `json:"quoted,omitempty"`
	Files  []File `json:"files,omitempty"`
}

// File is a file that a person sent. It stays where it is until its turn comes.
type File struct {
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Size      int64  `json:"size"`
	// Address is where the messenger can fetch it.
	Address string `json:"address"`
	// Clip marks a voice clip. Transcript is all that is said in it, if the messenger has that at hand.
	Clip       bool   `json:"clip,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	// TranscriptAddress, for a clip with no Transcript, is where the messenger can fetch one as WebVTT, or "".
	TranscriptAddress string `json:"transcriptAddress,omitempty"`
}

func (r *Reader) turns(where string, args ...any) []Turn {
	return list(r, func(t *Turn) []any {
		return []any{&t.ID, &t.Session, &t.Speaker, &t.Direct, &t.Channel, &t.TS, &t.Thread, &t.Text, millis{&t.At}, fromJSON{&t.Attached},
			&t.Effects, &t.Starts, &t.Waiting, millis{&t.Due}}
	}, `SELECT id, session, speaker, direct, channel, ts, thread, text, at, attached, effects, starts, due_at IS NOT NULL, due_at FROM turns `+where, args...)
}

// Turn returns the turn with this id.
func (r *Reader) Turn(id int64) (Turn, bool) { return first(r.turns(`WHERE id = $1`, id)) }

// TurnAt returns the turn that this message began.
func (r *Reader) TurnAt(channel, ts string) (Turn, bool) {
	return first(r.turns(`WHERE channel = $1 AND ts = $2`, channel, ts))
}

// TurnsBehind returns the next turns that wait behind this one in its session, in order.
func (r *Reader) TurnsBehind(t Turn, limit int) []Turn {
	return r.turns(`WHERE due_at IS NOT NULL AND session = $1 AND (ts > $2 OR ts = $2 AND id > $3) ORDER BY ts, id LIMIT $4`, t.Session, t.TS, t.ID, limit)
}

// AddTurn stores a turn, and reports false if its message is stored already.
func (w *Tx) AddTurn(t Turn) bool {
	return w.exec(`INSERT INTO turns (session, speaker, direct, channel, ts, thread, text, at, attached, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (channel, ts) DO NOTHING`,
		t.Session, t.Speaker, t.Direct, t.Channel, t.TS, t.Thread, w.redacted(t.Text), t.At, w.redactedJSON(t.Attached), dueAt(t.Waiting, t.Due)) > 0
}

// ReleaseTurns makes every waiting turn due at once.
func (w *Tx) ReleaseTurns() { w.exec(`UPDATE turns SET due_at = 0 WHERE due_at > 0`) }

// SaveTurn stores what a turn is to answer, and how far it has come.
func (w *Tx) SaveTurn(t Turn) {
	if !t.Waiting {
		t.Attached = nil
	}
	w.exec(`UPDATE turns SET effects = $2, starts = $3, due_at = $4, text = $5, attached = $6 WHERE id = $1`,
		t.ID, t.Effects, t.Starts, dueAt(t.Waiting, t.Due), w.redacted(t.Text), w.redactedJSON(t.Attached))
}
