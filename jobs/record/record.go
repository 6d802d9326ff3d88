// Package record is what a run leaves behind: its outcome, the reason for it,
// and what it cost.
package record

import (
	"cmp"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// Outcome is how a run ended, or that it has not yet.
type Outcome string

// The outcomes.
const (
	Posted  Outcome = "posted"
	Silent  Outcome = "silent"
	Skipped Outcome = "skipped"
	Failed  Outcome = "failed"
	Pending Outcome = "pending"
)

// Reason says why a run has its outcome. A posted run has none.
type Reason string

// The reasons. Model and Delivery each serve two outcomes.
const (
	When       Reason = "when"
	Empty      Reason = "empty"
	Model      Reason = "model"
	PostWhen   Reason = "postWhen"
	Duplicate  Reason = "duplicate"
	Cooldown   Reason = "cooldown"
	NoDelivery Reason = "noDelivery"
	// Unchanged is a silence of the model's that was reused.
	Unchanged Reason = "unchanged"
	// AlertPending waits for an alert's `for`, and AlertOpen has posted already.
	AlertPending Reason = "alertPending"
	AlertOpen    Reason = "alertOpen"

	Missed  Reason = "missed"
	Overlap Reason = "overlap"
	Paused  Reason = "paused"
	Budget  Reason = "budget"
	// AlertLimit is a new key of a job that has too many alerts.
	AlertLimit Reason = "alertLimit"
	// Muted is an alert that waits, or a post that is held, for a mute to end. Discarded is a held post that its owner dropped.
	Muted     Reason = "muted"
	Discarded Reason = "discarded"
	// Offline is a look that failed while Slack was out of reach too.
	Offline Reason = "offline"
	// Loop is a message of a bot that keeps answering the job's posts.
	Loop Reason = "loop"

	Source      Reason = "source"
	Condition   Reason = "condition"
	Command     Reason = "command"
	Timeout     Reason = "timeout"
	Delivery    Reason = "delivery"
	Interrupted Reason = "interrupted"

	Running    Reason = "running"
	Retry      Reason = "retry"
	Heartbeat  Reason = "heartbeat"
	QuietHours Reason = "quietHours"
)

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	BySchedule Trigger = "schedule"
	ByHand     Trigger = "manual"
	ByWebhook  Trigger = "webhook"
	ByJob      Trigger = "after"
	ByMessage  Trigger = "message"
	// ByAction is a button on a post, and ByTimer the end of an alert's wait.
	ByAction Trigger = "action"
	ByTimer  Trigger = "timer"
)

// IsEvent reports whether a run with this trigger carries something that came from outside, and will not come again.
func (t Trigger) IsEvent() bool { return t == ByWebhook || t == ByJob || t == ByMessage }

// IsByPerson reports whether someone has asked for the run, and waits for it.
func (t Trigger) IsByPerson() bool { return t == ByHand || t == ByAction }

// Privacy says who may see what a run has read and said. The values are stored.
type Privacy string

// The privacies.
const (
	// Public is a job that posts where others read, and knows nothing private.
	Public Privacy = ""
	// Unshared is shown to its owner alone, though a digest may pass it on.
	Unshared Privacy = "unshared"
	// Overheard may quote a private channel, and Personal knows its owner's conversation, memory or files.
	Overheard Privacy = "overheard"
	Personal  Privacy = "personal"
	// UnknownPrivacy is that of a run from before privacy was stored.
	UnknownPrivacy Privacy = "unknown"
)

// Verdict is an outcome with its explanation.
type Verdict struct {
	Outcome Outcome      `json:"outcome"`
	Reason  Reason       `json:"reason"`
	Detail  message.Text `json:"detail"`
}

// For returns the verdict with this outcome, reason and explanation.
func (o Outcome) For(reason Reason, explanation message.Message) Verdict {
	return Verdict{Outcome: o, Reason: reason, Detail: message.Text{Message: explanation}}
}

// Label is the outcome and reason, as in "silent/when".
func (v Verdict) Label() string {
	if v.Reason == "" {
		return string(v.Outcome)
	}
	return string(v.Outcome) + "/" + string(v.Reason)
}

// Run is the record of one run.
type Run struct {
	ID          int64     `json:"id"`
	Job         string    `json:"job"`
	Trigger     Trigger   `json:"trigger"`
	ScheduledAt time.Time `json:"scheduledAt"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	Verdict
	// Model is the one that answered, as "provider/id".
	Model string `json:"model"`
	Usage
	Text string `json:"text"`
	// By is who asked for it, if someone did.
	By string `json:"by,omitempty"`
	// Owner and Privacy are its job's when it started.
	Owner   string  `json:"-"`
	Privacy Privacy `json:"-"`
}

// In returns the record with its times in zone.
func (r Run) In(zone *time.Location) Run {
	r.ScheduledAt, r.StartedAt = r.ScheduledAt.In(zone), r.StartedAt.In(zone)
	return r
}

// MayBeShownTo reports whether the run's privacy lets a user see it. jobOwner is the owner of its job today.
func (r Run) MayBeShownTo(user, jobOwner string) bool {
	return r.Privacy == Public || user == cmp.Or(r.Owner, jobOwner)
}
