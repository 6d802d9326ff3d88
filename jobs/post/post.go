// Package post is the contract between the outbox and whatever shows its
// messages to people.
package post

import (
	"context"
	"strings"
	"time"
)

// Owner is the target that stands for the first owner while there is none.
const Owner = "owner"

// Messenger delivers posts. Its errors are *fault.Error: the outbox tries a
// retryable one again, and calls Find first if it was ambiguous.
type Messenger interface {
	// Split cuts Markdown into the parts that each fit one message.
	Split(markdown string) []string
	// Resolve turns "#name", an id, "channel:<id>" or "user:<id>" into a channel's id.
	Resolve(ctx context.Context, target string) (channel string, err error)
	// Send makes one attempt, and returns the message's timestamp.
	Send(ctx context.Context, m Part) (ts string, err error)
	// Find looks for m's Key among the messages sent since then, and returns
	// that message's timestamp, or "" if it never arrived.
	Find(ctx context.Context, m Part, since time.Time) (ts string, err error)
}

// Updater is a Messenger that can change a message once it is sent.
type Updater interface {
	// Update makes the message at ts in m.Channel show m, and pings nobody. Doing
	// it twice is the same as once. Its errors are as Send's.
	Update(ctx context.Context, ts string, m Part) error
}

// Part is one part of a post.
type Part struct {
	// Key is the same on every attempt at this part, and on no other message.
	Key     string
	Channel string
	// Thread is the timestamp of the thread's first message, or "" for the top level.
	Thread string
	// Text is Markdown from anywhere. It never pings or unfurls.
	Text string
	// Job is the job that posts, or "" for an answer or a notice.
	Job string
	// Reply marks an answer to a person, which is not paced.
	Reply bool
	// Mention lists who is pinged: "@here", "@channel", "@everyone", or a user's or group's id.
	Mention []string
	Buttons []Button
	// Footer is a line of plain text under the message: its job, and how an alert stands.
	Footer string
	// Menu has at most five further choices, which are shown only when asked for.
	Menu []Button
	// Chart, unless nil, is drawn under the text.
	Chart *Chart
}

// Chart is one number over time.
type Chart struct {
	Title string `json:"title"`
	// Points are oldest first.
	Points []Point `json:"points"`
}

// Point is a value, with its time as a reader would write it.
type Point struct {
	Label string  `json:"label"`
	Value float64 `json:"value"`
}

// Action is what a button does. It is the button's action_id in Slack.
type Action string

// The actions. Approve and Reject carry a request's id; the others, a job's.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Run     Action = "run"
	Pause   Action = "pause"
	Resume  Action = "resume"
	Why     Action = "why"
	// Snooze pauses a job for a while. It carries the length, a space and the job's id.
	Snooze Action = "snooze"
	// Ack takes an alert, and Fewer makes a post an example of what is not wanted. Both carry the post's token.
	Ack   Action = "ack"
	Fewer Action = "fewer"
	// Mute silences the alerts of a post for a while. It carries the length, a space and the post's token.
	Mute Action = "mute"
	// Done and Later settle a reminder, and Replay has a model decide a proposal's replay. Each carries a token.
	Done   Action = "done"
	Later  Action = "later"
	Replay Action = "replay"
	// Secret opens a dialog for the secrets that are missing.
	Secret Action = "secret"
)

const jobActionPrefix = "action."

// JobAction starts the job of an entry in a manifest's [actions]. It carries the post's token.
func JobAction(name string) Action { return Action(jobActionPrefix + name) }

// JobName returns the name that JobAction was given, and whether this is such an action.
func (a Action) JobName() (name string, ok bool) {
	return strings.CutPrefix(string(a), jobActionPrefix)
}

// StartsJob reports whether the action is a JobAction.
func (a Action) StartsJob() bool { return strings.HasPrefix(string(a), jobActionPrefix) }

// Button is a choice offered to a person.
type Button struct {
	Action Action `json:"action"`
	Label  string `json:"label"`
	Value  string `json:"value"`
	// Confirm, unless empty, is what a dialog asks before the click counts. Slack shows 300 characters. A menu's choice has none.
	Confirm string `json:"confirm,omitempty"`
}

// Witness is a Messenger that can tell whether this machine has a network.
type Witness interface {
	// Reachable reports whether the service answers at all, even with an error.
	Reachable(context.Context) bool
}

// UserOf returns the id of the user whose DM a target names. Any other target is returned as it is.
func UserOf(target string) string { return strings.TrimPrefix(target, "user:") }
