package view

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// Handler is the bot, as a front end sees it. It decides who may do what, and
// is safe for concurrent use.
type Handler interface {
	// Hear stores a message, quickly. Only after it returns nil may the message be
	// acknowledged. The same channel and timestamp may be heard any number of times.
	Hear(ctx context.Context, m Incoming) error
	// Command answers a line such as "why news". It may take minutes.
	Command(ctx context.Context, user, line string) View
	// Click answers a button. It may take minutes.
	Click(ctx context.Context, user string, button post.Button) Clicked
	// Home gives the Home tab that user may see.
	Home(ctx context.Context, user string) View
}

// Incoming is something that a person wrote.
type Incoming struct {
	User    string
	Channel string
	TS      string
	// Thread is the timestamp of the thread's first message, or "" at the top level.
	Thread string
	// Text is plain: no escapes, no link markup, and no mention of the bot.
	Text string
	// Direct marks a DM with the bot; Mentioned, a message that names it.
	Direct, Mentioned bool
	// NamesOthers marks a message that mentions a person or a group other than the bot.
	NamesOthers bool
	// Quoted is what was forwarded or pasted as a table. It is outside text, and never the person's own words.
	Quoted string
	// Files are attached to the message, or to one that it forwards. Text names them too.
	Files []store.File
}

// Clicked is the result of a click.
type Clicked struct {
	// Answer is shown to the person who clicked. It may be empty.
	Answer View
	// Settled, unless empty, takes the place of the button that was clicked, or of both
	// Approve and Reject. The rest of the message stays.
	Settled string
	// Secrets, unless empty, names the secrets to ask the person for, in place of any answer.
	// The handler must be a SecretKeeper, and must return within a second.
	Secrets []string
}

// Settles reports whether a click that is settled takes away another button of its message.
func Settles(clicked, other post.Action) bool {
	return clicked == other || Decides(clicked) && Decides(other)
}

// Decides reports whether an action answers a request.
func Decides(action post.Action) bool { return action == post.Approve || action == post.Reject }

// SecretKeeper is a Handler that takes the secrets which Clicked.Secrets asked for.
type SecretKeeper interface {
	// KeepSecrets answers a dialog that button opened. Inputs that were left blank are
	// left out. It must check the user and the names afresh: both come from outside.
	KeepSecrets(ctx context.Context, user string, button post.Button, secrets Secrets) View
}

// Secrets are values by name. Printing or logging them shows only the names.
type Secrets map[string]string

// String returns the names.
func (s Secrets) String() string { return strings.Join(slices.Sorted(maps.Keys(s)), ", ") }

// LogValue returns the names.
func (s Secrets) LogValue() slog.Value { return slog.StringValue(s.String()) }

// Follower is a Handler that wants every message of some channels, whoever wrote it and for whom.
type Follower interface {
	// Followed returns those channels, each as "#name" or an id. It is asked at every message in a channel.
	Followed() []string
	// Overhear stores a message of the channel that Followed gave as target, quickly. It
	// never gets the bot's own messages, edits or joins. As with Hear, the message is
	// acknowledged only after it returns nil, and may come any number of times.
	Overhear(ctx context.Context, target string, said post.Said) error
}
