// Package record is what a run leaves behind: its outcome, the reason for it,
// and what it cost.
package record

import (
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
)

// IsEvent reports whether a run with this trigger carries something that came from outside, and will not come again.
func (t Trigger) IsEvent() bool { return t != BySchedule && t != ByHand }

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
}

// In returns the record with its times in zone.
func (r Run) In(zone *time.Location) Run {
	r.ScheduledAt, r.StartedAt = r.ScheduledAt.In(zone), r.StartedAt.In(zone)
	return r
}
