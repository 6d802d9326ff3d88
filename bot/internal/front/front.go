// Package front is the contract between the bot and the places where people
// meet it: Slack and the terminal.
package front

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// Handler is the bot, as a front end sees it. It decides who may do what, and
// is safe for concurrent use.
type Handler interface {
	// Hear stores a message, quickly. Only after it returns nil may the message be
	// acknowledged. The same channel and timestamp may be heard any number of times.
	Hear(ctx context.Context, m Message) error
	// Command answers a line such as "why news". It may take minutes.
	Command(ctx context.Context, user, line string) view.View
	// Click answers a button. It may take minutes.
	Click(ctx context.Context, user string, button post.Button) Clicked
	// Home gives the Home tab that user may see.
	Home(ctx context.Context, user string) view.View
}

// Message is something that a person wrote.
type Message struct {
	User    string
	Channel string
	TS      string
	// Thread is the timestamp of the thread's first message, or "" at the top level.
	Thread string
	// Text is plain: no escapes, no link markup, and no mention of the bot.
	Text string
	// Direct marks a DM with the bot; Mentioned, a message that names it.
	Direct, Mentioned bool
}

// Clicked is the result of a click.
type Clicked struct {
	// Answer is shown to the person who clicked. It may be empty.
	Answer view.View
	// Settled, unless empty, takes the place of the message's buttons.
	Settled string
}
