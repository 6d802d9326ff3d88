package store

import "time"

// Forever is a time that never comes.
func Forever() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }

// MarkKind says what a mark keeps from happening twice. The values are stored.
type MarkKind string

// The kinds of mark that belong to a job, each with what its key is.
const (
	// DedupeMark rests a dedupeKey, and HeldMark says that its post is still held. The key is a digest of its value.
	DedupeMark MarkKind = "dedupe"
	HeldMark   MarkKind = "held"
	// DeliveryMark is a webhook's delivery that was accepted, by a digest of its id.
	DeliveryMark MarkKind = "delivery"
	// HeardMark is a message that has started its run, by its channel and timestamp.
	HeardMark MarkKind = "heard"
	// AnsweredMark is a post that a bot has answered, ExchangeMark one of a limited number of such
	// exchanges, and LoopMark a bot that has had too many. Their keys begin with the channel and the bot.
	AnsweredMark MarkKind = "answered"
	ExchangeMark MarkKind = "exchange"
	LoopMark     MarkKind = "loop"
	// These say that the owner was told: of a private channel, of a source that was lost, and of too many alerts.
	PrivateMark    MarkKind = "private"
	SourceLostMark MarkKind = "warned"
	AlertLimitMark MarkKind = "alerts"
	// LoopNoticeMark is the notice that lists the messages passed over as a loop, by its post's token.
	LoopNoticeMark MarkKind = "loopNotice"
	// DroppedMark says that the owner was told of events that were not run, by the reason.
	DroppedMark MarkKind = "dropped"
)

// The kinds of mark that belong to no job. Each says that an owner, whom its key names, was told of something.
const (
	CauseMark    MarkKind = "cause"
	BudgetMark   MarkKind = "budget"
	LanguageMark MarkKind = "languageOffered"
)

// Mark is something that has happened, and must not happen again until it expires.
type Mark struct {
	Kind MarkKind
	// Job is empty for a mark that belongs to none.
	Job string
	Key string
}

// Marked reports whether a mark is set, and has not expired.
func (r *Reader) Marked(m Mark, now time.Time) bool { return r.MarkedUntil(m).After(now) }

// MarkedUntil returns when a mark expires, or the zero time if it is not set.
func (r *Reader) MarkedUntil(m Mark) (until time.Time) {
	r.each(`SELECT expires_at FROM marks WHERE job = $1 AND kind = $2 AND mark_key = $3`, []any{m.Job, m.Kind, m.Key}, []any{millis{&until}}, func() {})
	return until
}

// Marks returns when each of a job's marks of one kind expires, by key, less those that have.
func (r *Reader) Marks(kind MarkKind, job string, now time.Time) map[string]time.Time {
	marks := map[string]time.Time{}
	var key string
	var until time.Time
	r.each(`SELECT mark_key, expires_at FROM marks WHERE job = $1 AND kind = $2 AND expires_at > $3`,
		[]any{job, kind, now}, []any{&key, millis{&until}}, func() { marks[key] = until })
	return marks
}

// Mark sets a mark until then and reports true, unless it is set already.
func (w *Tx) Mark(m Mark, now, until time.Time) bool {
	return w.exec(`INSERT INTO marks (job, kind, mark_key, expires_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (job, kind, mark_key) DO UPDATE SET expires_at = excluded.expires_at WHERE marks.expires_at <= $5`, m.Job, m.Kind, m.Key, until, now) > 0
}

// Unmark removes a mark, expired or not, and reports whether it was there.
func (w *Tx) Unmark(m Mark) bool {
	return w.exec(`DELETE FROM marks WHERE job = $1 AND kind = $2 AND mark_key = $3`, m.Job, m.Kind, m.Key) > 0
}
