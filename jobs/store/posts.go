package store

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// PostKind says what a post is.
type PostKind string

// The kinds of post.
const (
	// JobPost is a run's text, for Slack.
	JobPost PostKind = "job"
	// WebhookPost is a run's result as JSON, for the address in Target.
	WebhookPost PostKind = "webhook"
	// ReplyPost answers a person.
	ReplyPost PostKind = "reply"
	// NoticePost is Vigil's own word to an owner.
	NoticePost PostKind = "notice"
	// UpdatePost makes the first message of its Parent show what that row now holds.
	UpdatePost PostKind = "update"
)

// Post is a row of the outbox.
type Post struct {
	ID int64
	// Token identifies the post outside this database.
	Token          string
	Kind           PostKind
	Job, Owner     string
	Target, Thread string
	Text           string
	// Parent is the post that this one updates or, for any other kind, in whose thread it goes. It is 0 for none.
	Parent int64
	Extras
	// Known says that the main session has it, or has been shown it.
	Known bool
	// Held says that it waits until Due for quiet hours, a quiet or a mute to end, and lets later posts pass.
	Held      bool
	CreatedAt time.Time
	Sending
}

// Extras is what a post has beside its text.
type Extras struct {
	Mention []string      `json:"mention,omitempty"`
	Buttons []post.Button `json:"buttons,omitempty"`
	Footer  string        `json:"footer,omitempty"`
	Menu    []post.Button `json:"menu,omitempty"`
	Chart   *post.Chart   `json:"chart,omitempty"`
	// Alert says that the post opens an alert. Such a one is never joined with another.
	Alert bool `json:"alert,omitempty"`
	// Urgent says that no quiet holds it, and Gathered that it arrives in one message with the others that its owner's quiet has held.
	Urgent   bool `json:"urgent,omitempty"`
	Gathered bool `json:"gathered,omitempty"`
	// Pressed says who has pressed which of its buttons. It is shown after the Footer.
	Pressed []string `json:"pressed,omitempty"`
}

// Sending is how far a post has come.
type Sending struct {
	Attempts int
	// Failure is why the latest attempt failed, or zero.
	Failure   message.Message
	PartsSent int
	// AmbiguousAt is when the next part was first sent with no answer, or zero.
	AmbiguousAt time.Time
	// Channel and TS are where the first part arrived.
	Channel, TS string
	Waiting     bool
	Due         time.Time
}

func (r *Reader) posts(where string, args ...any) []Post {
	return list(r, func(p *Post) []any {
		return []any{&p.ID, &p.Token, &p.Kind, &p.Job, &p.Owner, &p.Target, &p.Thread, &p.Text, &p.Parent, fromJSON{&p.Extras}, &p.Known, &p.Held,
			millis{&p.CreatedAt}, &p.Attempts, fromJSON{&p.Failure}, &p.PartsSent, millis{&p.AmbiguousAt}, &p.Channel, &p.TS, &p.Waiting, millis{&p.Due}}
	}, `SELECT id, token, kind, job, owner, target, thread, text, parent, extras, known, held,
		created_at, attempts, failure, parts_sent, unsure_at, channel, ts, due_at IS NOT NULL, due_at FROM posts `+where, args...)
}

// Post returns the post with this id.
func (r *Reader) Post(id int64) (Post, bool) { return first(r.posts(`WHERE id = $1`, id)) }

// PostWith returns the post with this token.
func (r *Reader) PostWith(token string) (Post, bool) {
	return first(r.posts(`WHERE token = $1`, token))
}

// PostAt returns the post that begins with this message.
func (r *Reader) PostAt(channel, ts string) (Post, bool) {
	return first(r.posts(`WHERE channel = $1 AND ts = $2`, channel, ts))
}

// LatestPostIn returns the id of a job's latest post that has left for a thread, or for the
// channel's top level if thread is "". It is 0 if there is none.
func (r *Reader) LatestPostIn(job, channel, thread string) int64 {
	return scalar[int64](r, `SELECT id FROM posts WHERE channel = $2 AND job = $1 AND kind = 'job' AND parent = 0
		AND (thread = $3 OR ts = $3 AND ts <> '') ORDER BY id DESC LIMIT 1`, job, channel, thread)
}

// LatestSharedPost returns the id of a job's latest post to anywhere but its owner's DM, or 0.
func (r *Reader) LatestSharedPost(job string) int64 {
	return scalar[int64](r, `SELECT id FROM posts WHERE job = $1 AND kind IN ('job', 'webhook') AND target <> owner ORDER BY id DESC LIMIT 1`, job)
}

// UnknownPosts returns the latest posts in a channel that its session has not seen, oldest first.
func (r *Reader) UnknownPosts(channel string, limit int) []Post {
	all := r.posts(`WHERE channel = $1 AND NOT known AND ts <> '' ORDER BY id DESC LIMIT $2`, channel, limit)
	slices.Reverse(all)
	return all
}

// MarkKnown notes that a channel's session has seen its delivered posts up to this one.
func (w *Tx) MarkKnown(channel string, through int64) {
	w.exec(`UPDATE posts SET known = TRUE WHERE channel = $1 AND NOT known AND ts <> '' AND id <= $2`, channel, through)
}

// NewToken returns a post's token, for one whose buttons must carry it.
func NewToken() string { return rand.Text() }

// AddPost puts a post in the outbox and returns its id. It gets a token if it has
// none. A held post joins its job's held post, if there is one.
func (w *Tx) AddPost(p Post) int64 {
	if earlier, found := w.heldToJoin(p); found {
		earlier.Text += "\n\n" + p.Text
		earlier.Chart = p.Chart
		earlier.Mention = slices.Compact(slices.Sorted(slices.Values(append(earlier.Mention, p.Mention...))))
		w.AmendPost(earlier)
		return earlier.ID
	}
	if p.Kind == WebhookPost {
		p.Text = string(w.db.redactor().RedactJSON([]byte(p.Text)))
	} else {
		p.Text = w.redacted(post.StripEscapes(p.Text))
	}
	return scalar[int64](&w.Reader, `INSERT INTO posts (token, kind, job, owner, target, thread, text, parent, extras, known, held, created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING id`,
		cmp.Or(p.Token, NewToken()), p.Kind, p.Job, p.Owner, p.Target, p.Thread, p.Text, p.Parent, w.redactedJSON(p.Extras), p.Known, p.Held, p.CreatedAt, p.Due)
}

// heldToJoin finds the post that waits for the same morning, in the same place.
func (r *Reader) heldToJoin(p Post) (Post, bool) {
	joins := func(p Post) bool { return p.Held && p.Kind == JobPost && p.Parent == 0 && !p.Alert }
	if !joins(p) {
		return Post{}, false
	}
	alike := r.posts(`WHERE due_at = $1 AND job = $2 AND target = $3 AND thread = $4 ORDER BY id`, p.Due, p.Job, p.Target, p.Thread)
	return first(slices.DeleteFunc(alike, func(earlier Post) bool { return !joins(earlier) }))
}

// AmendPost stores a post's new text and extras. One that has been sent shows them only after an UpdatePost.
func (w *Tx) AmendPost(p Post) {
	w.exec(`UPDATE posts SET text = $2, extras = $3 WHERE id = $1`, p.ID, w.redacted(post.StripEscapes(p.Text)), w.redactedJSON(p.Extras))
}

// HeldPosts returns the posts that are held, oldest first.
func (r *Reader) HeldPosts() []Post { return r.posts(`WHERE due_at IS NOT NULL AND held ORDER BY id`) }

// HoldUntil moves the time at which a held post leaves.
func (w *Tx) HoldUntil(id int64, until time.Time) {
	w.exec(`UPDATE posts SET due_at = $2 WHERE id = $1 AND held`, id, until)
}

// MergeHeld makes a held post stand for others too, which go. It takes the post's new job, text and extras.
func (w *Tx) MergeHeld(p Post, others []Post) {
	w.AmendPost(p)
	w.exec(`UPDATE posts SET job = $2, kind = $3 WHERE id = $1`, p.ID, p.Job, p.Kind)
	for _, other := range others {
		w.exec(`UPDATE runs SET post = $2 WHERE outcome = 'pending' AND post = $1`, other.ID, p.ID)
		w.DeleteHeld(other.ID)
	}
}

// DeleteHeld drops a post that is still held.
func (w *Tx) DeleteHeld(id int64) { w.exec(`DELETE FROM posts WHERE id = $1 AND held`, id) }

// UnsentUpdate returns the id of an update of a post that has not been tried yet, or 0.
func (r *Reader) UnsentUpdate(parent int64) int64 {
	return scalar[int64](r, `SELECT id FROM posts WHERE due_at IS NOT NULL AND parent = $1 AND kind = 'update' AND unsure_at = 0 LIMIT 1`, parent)
}

// SaveSending stores how far a post has come. It is no longer held, so its text is final.
func (w *Tx) SaveSending(id int64, s Sending) {
	w.exec(`UPDATE posts SET held = FALSE, attempts = $2, failure = $3, parts_sent = $4, unsure_at = $5, channel = $6, ts = $7, due_at = $8
		WHERE id = $1`, id, s.Attempts, w.redactedJSON(s.Failure), s.PartsSent, s.AmbiguousAt, s.Channel, s.TS, dueAt(s.Waiting, s.Due))
}

// Outbox is the state of the posts not yet delivered.
type Outbox struct {
	Waiting int `json:"waiting"`
	Held    int `json:"held"`
	// Problem is what keeps a waiting post back.
	Problem message.Text `json:"problem,omitzero"`
}

// Outbox sums up the posts not yet delivered.
func (r *Reader) Outbox() (o Outbox) {
	r.each(`SELECT COUNT(CASE WHEN NOT held THEN 1 END), COUNT(CASE WHEN held THEN 1 END), COALESCE(MAX(NULLIF(failure, '""')), '""')
		FROM posts WHERE due_at IS NOT NULL`, nil, []any{&o.Waiting, &o.Held, fromJSON{&o.Problem.Message}}, func() {})
	return o
}

// LatestPost returns the id of the latest post, or 0.
func (r *Reader) LatestPost() int64 {
	return scalar[int64](r, `SELECT COALESCE(MAX(id), 0) FROM posts`)
}
