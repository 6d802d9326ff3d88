package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// messagesKept is how long a message is known to have started its runs. Missed ones are fetched from less far back.
	messagesKept = store.TurnsKept
	// loopBreak is how long a bot's messages are passed over once it has had too many exchanges with a job.
	loopBreak = time.Minute
)

// messageEvent is `event` in a run that a message has started.
type messageEvent struct {
	Text    string `json:"text"`
	User    string `json:"user"`
	Bot     bool   `json:"bot"`
	Link    string `json:"link"`
	Channel string `json:"channel"`
	// Thread is where delivery.reply answers: in the message's thread, or under the message.
	Thread string `json:"thread"`
}

// Overhear queues a run of each enabled job whose onMessage is target, for a message there that is
// not Vigil's own. A run that must not start is recorded with the reason. Hearing a message again does nothing.
func Overhear(w *store.Tx, snapshot *workspace.Snapshot, target string, said post.Said, now time.Time) {
	event, _ := json.Marshal(messageEvent{ // It is made of texts.
		Text: snapshot.Env.Redact(post.StripEscapes(said.Text)), User: said.User, Bot: said.Bot, Link: said.Link,
		Channel: said.Channel, Thread: cmp.Or(said.Thread, said.TS),
	})
	for _, job := range snapshot.Jobs {
		if job.Spec.Enabled && job.Spec.OnMessage == target && (said.Jobs == nil || slices.Contains(said.Jobs, job.ID)) {
			overheard{w, snapshot, job, said, now}.record(string(event))
		}
	}
}

// overheard is one message, as one job takes it.
type overheard struct {
	w        *store.Tx
	snapshot *workspace.Snapshot
	job      *workspace.Job
	said     post.Said
	now      time.Time
}

// mark returns one of the job's marks about this channel.
func (o overheard) mark(kind store.MarkKind, which string) store.Mark {
	return store.Mark{Kind: kind, Job: o.job.ID, Key: o.said.Channel + ":" + which}
}

func (o overheard) record(event string) {
	if !o.w.Mark(o.mark(store.HeardMark, o.said.TS), o.now, o.now.Add(messagesKept)) {
		return
	}
	rec := store.WaitingRun(o.job.ID, record.ByMessage, o.now)
	if refusal := o.refusal(); refusal.Outcome != "" {
		rec.Verdict = refusal
		rec.Waiting = false
		o.w.AddRun(rec)
		return
	}
	rec.Event = event
	run.AddEvent(o.w, o.snapshot, o.job, rec)
}

// refusal returns the verdict of a run that must not start, and tells the owner once. For any other run it is zero.
func (o overheard) refusal() record.Verdict {
	if err := o.checkPrivacy(); err != nil {
		if o.w.Mark(o.mark(store.PrivateMark, "told"), o.now, store.Forever()) {
			o.tell(message.New("notice.failed", "job", o.job.ID, "explanation", err))
		}
		return record.Failed.For(record.Delivery, message.Of(err))
	}
	o.w.Unmark(o.mark(store.PrivateMark, "told"))
	if o.said.Bot && o.loops() {
		o.listInLoopNotice()
		return record.Skipped.For(record.Loop, message.New("overheard.loop", "bot", o.said.Name))
	}
	return record.Verdict{}
}

// listInLoopNotice adds the message to the day's notice of those that were passed over. When that is full, another begins.
func (o overheard) listInLoopNotice() {
	const noticeBytes, lineTokens = 8000, 40
	line := "\n- " + agent.Clip(plain.Line(o.snapshot.Env.Redact(o.said.Text)), lineTokens) + " " + o.said.Link
	for token := range o.w.Marks(store.LoopNoticeMark, o.job.ID, o.now) {
		if notice, found := o.w.PostWith(token); found && len(notice.Text) < noticeBytes {
			notice.Text += line
			outbox.Update(o.w, notice, o.now)
			return
		}
	}
	heading := message.New("overheard.loopNotice", "job", o.job.ID, "bot", o.said.Name, "channel", o.job.Spec.OnMessage)
	notice := store.Post{Token: store.NewToken(), Kind: store.NoticePost, Owner: o.job.Owner, Target: o.job.Owner, Text: o.snapshot.Say(heading) + line, CreatedAt: o.now}
	o.w.AddPost(notice)
	o.w.Mark(store.Mark{Kind: store.LoopNoticeMark, Job: o.job.ID, Key: notice.Token}, o.now, o.now.Add(24*time.Hour))
}

func (o overheard) checkPrivacy() error {
	if o.said.Public {
		return nil
	}
	return o.snapshot.MayTellOf(o.job, o.job.Spec.OnMessage, o.said.Channel)
}

func (o overheard) tell(notice message.Message) {
	outbox.Tell(o.w, o.snapshot, o.job.Owner, notice, o.now)
}

// exchangeLimit bounds the exchanges between a job and a bot in one place. An exchange is a post of the
// job's, and then any messages of the bot's. So a burst is one exchange, and a job that stays silent has none.
type exchangeLimit struct {
	place string
	// latestPost returns the id of a job's latest post in that place, or 0.
	latestPost func(job string) int64
	most       int
	within     time.Duration
}

// loops counts a bot's message, and reports whether that bot and the job are answering each other.
func (o overheard) loops() bool {
	here := exchangeLimit{place: o.said.Thread, most: 5, within: time.Hour, latestPost: func(job string) int64 {
		return o.w.LatestPostIn(job, o.said.Channel, o.said.Thread)
	}}
	if o.said.Thread == "" {
		// Real alerts come at the top level too, so only a quick succession counts there.
		here.within = 10 * time.Minute
	}
	// A bot that answers in another place looks like a stream of real alerts, so this limit is high.
	anywhere := exchangeLimit{place: "anywhere", most: 100, within: time.Hour, latestPost: o.w.LatestSharedPost}
	return o.exceeds(here) || o.exceeds(anywhere)
}

// exceeds keeps its count in marks, which expire by themselves: each exchange takes one of limit.most.
func (o overheard) exceeds(limit exchangeLimit) bool {
	pair := o.said.User + ":" + limit.place
	if o.w.Marked(o.mark(store.LoopMark, pair), o.now) {
		return true
	}
	latest := o.latestPost(o.job, limit)
	until := o.now.Add(limit.within)
	if latest == 0 || !o.w.Mark(o.mark(store.AnsweredMark, fmt.Sprint(pair, ":", latest)), o.now, until) {
		return false
	}
	for n := range limit.most {
		if o.w.Mark(o.mark(store.ExchangeMark, fmt.Sprint(pair, ":", n)), o.now, until) {
			return false
		}
	}
	o.w.Mark(o.mark(store.LoopMark, pair), o.now, o.now.Add(loopBreak))
	return true
}

// latestPost returns the latest post, in the limit's place, of a job and of those that run after it.
func (o overheard) latestPost(job *workspace.Job, limit exchangeLimit) int64 {
	latest := limit.latestPost(job.ID)
	for _, follower := range o.snapshot.Followers(job.ID) {
		latest = max(latest, o.latestPost(follower, limit))
	}
	return latest
}
