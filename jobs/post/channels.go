package post

import (
	"context"
	"time"
)

// Channels is a Messenger that can read what others have said. Its errors are *fault.Error.
type Channels interface {
	// History returns what was said at the top level of a channel after since, by
	// anyone but the bot itself. The target is "#name" or a channel's id, never a DM.
	History(ctx context.Context, target string, since time.Time) (History, error)
	// Thread returns the message at ts and its latest replies, the bot's too, oldest first.
	// The first message's Replies shows whether some were left out.
	Thread(ctx context.Context, channel, ts string) ([]Said, error)
}

// History is a stretch of one channel.
type History struct {
	// Channel is the channel's id.
	Channel string
	// Public says that anyone in the workspace may read the channel.
	Public bool
	// Messages are oldest first.
	Messages []Said
	// More says that there were over 10,000, and that the oldest were left out.
	More bool
}

// Said is a message in a channel. All its text is outside text.
type Said struct {
	// Channel and TS together identify the message.
	Channel, TS string
	// Thread is the timestamp of the thread's first message, or "" at the top level.
	Thread string
	// Public is true only if the channel is known to be public.
	Public bool
	// User is the id of the person or the bot. Name is what people see, or the id if that is not known.
	User, Name string
	Bot        bool
	// Text is plain, and includes what attachments and blocks show.
	Text string
	Time time.Time
	Link string
	// Replies counts the replies in the message's thread.
	Replies int
	// Jobs, for a message that is overheard late, are those that followed its channel when it was
	// written, and no other may be started. It is nil for a message that is overheard as it comes.
	Jobs []string
}
