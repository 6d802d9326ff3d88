package slack

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// Slack lists no replies by their time, so Missed looks for them under earlier messages:
// under those of the last threadAge, but at least minThreads and at most maxThreads.
const (
	threadAge              = 7 * 24 * time.Hour
	minThreads, maxThreads = 200, 2000
)

// Missed is what was written in one channel or DM over a stretch of time, oldest first.
type Missed struct {
	// Heard is what people wrote for the bot: all of a DM and, in a channel, the mentions
	// and the replies that follow one or that are under a post of the bot's.
	Heard []view.Incoming
	// Said is every message but the bot's own, as a Follower gets them. A DM has none.
	Said []post.Said
	// More says that there were too many, and that some were left out.
	More bool
}

// Missed returns what was written after since in a channel or, given a user's id, in their DM. It has the replies in
// threads that are new or recent, and nothing from before the bot joined. Only the words of
// someone whom admits accepts are for the bot.
func (c *Client) Missed(ctx context.Context, target string, since time.Time, admits func(user string) bool) (Missed, error) {
	self, err := c.identity(ctx)
	if err != nil {
		return Missed{}, err
	}
	channel, err := c.Resolve(ctx, target)
	if err != nil {
		return Missed{}, err
	}
	g := gap{Client: c, bot: self, channel: channel, admits: admits, after: timestamp(since), found: map[string]foundMessage{}}
	threads, err := g.readTopLevel(ctx)
	if err != nil {
		return Missed{}, err
	}
	for _, thread := range threads {
		if err := g.readThread(ctx, thread); err != nil {
			return Missed{}, err
		}
	}
	return g.result(ctx)
}

// gap is one call of Missed.
type gap struct {
	*Client
	bot     identity
	channel string
	admits  func(user string) bool
	// after is the timestamp after which a message counts.
	after string
	// found is by timestamp, since a thread's first message, and a reply that is also sent to the channel, come twice.
	found map[string]foundMessage
	more  bool
}

// foundMessage is a message, with what the bot's part in its thread was at the time.
type foundMessage struct {
	wireMessage
	part threadPart
}

type threadPart int

const (
	noPart threadPart = iota
	// earlierPart means that the thread is under the bot's post, or that the bot was mentioned before the gap.
	earlierPart
	// newPart means that the bot was mentioned within the gap, and so may not have spoken yet.
	newPart
)

// keep reports whether there is room for more.
func (g *gap) keep(msg wireMessage, part threadPart) bool {
	if msg.Timestamp <= g.after {
		return true
	}
	if _, known := g.found[msg.Timestamp]; !known && len(g.found) == maxRead {
		g.more = true
		return false
	}
	msg.Channel = g.channel
	g.found[msg.Timestamp] = foundMessage{msg, part}
	return true
}

// readTopLevel returns the threads that have new replies.
func (g *gap) readTopLevel(ctx context.Context) (threads []string, err error) {
	earlier, recent := 0, timestamp(TimeOf(g.after).Add(-threadAge))
	err = g.scan(ctx, reading{channel: g.channel}, func(msg wireMessage) bool {
		if msg.SubType == slackapi.MsgSubTypeChannelJoin && msg.User == g.bot.user {
			g.after = max(g.after, msg.Timestamp)
		}
		if msg.LatestReply > g.after {
			threads = append(threads, msg.Timestamp)
		}
		if msg.Timestamp <= g.after {
			earlier++
		}
		return g.keep(msg, noPart) && earlier < maxThreads && (earlier < minThreads || msg.Timestamp > recent)
	})
	return threads, err
}

// readThread reads from the thread's start, which shows from when on the bot had a part in it.
func (g *gap) readThread(ctx context.Context, thread string) error {
	if g.more {
		return nil
	}
	part := noPart
	return g.scan(ctx, reading{channel: g.channel, thread: thread, begun: true}, func(msg wireMessage) bool {
		room := g.keep(msg, part)
		m, _ := heard(msg, g.bot.user)
		mentioned := m.Mentioned && g.admits(m.User)
		switch {
		case mentioned && msg.Timestamp > g.after:
			part = newPart
		case mentioned, msg.Timestamp == thread && g.bot.wrote(msg):
			part = max(part, earlierPart)
		}
		return room
	})
}

func (g *gap) result(ctx context.Context) (Missed, error) {
	missed := Missed{More: g.more}
	for _, ts := range slices.Sorted(maps.Keys(g.found)) {
		msg := g.found[ts]
		if m, ok := heard(msg.wireMessage, g.bot.user); ok && g.admits(m.User) && (m.Direct || m.Mentioned || msg.part != noPart) {
			m.Mentioned = m.Mentioned || msg.part == newPart && !m.NamesOthers
			missed.Heard = append(missed.Heard, m)
		}
		if isID(g.channel, channelIDs) && isSpeech(msg.wireMessage) && !g.bot.wrote(msg.wireMessage) {
			missed.Said = append(missed.Said, g.bot.said(g.channel, msg.wireMessage))
		}
	}
	if len(missed.Said) == 0 {
		return missed, nil
	}
	public, err := g.isPublic(ctx, g.channel)
	for i := range missed.Said {
		missed.Said[i].Public = public
	}
	return missed, err
}

// Channel is a channel that the bot is in.
type Channel struct{ ID, Name string }

// Is reports whether a target, which is "#name" or an id, names the channel.
func (ch Channel) Is(target string) bool {
	if name, isName := strings.CutPrefix(target, "#"); isName {
		return strings.ToLower(name) == ch.Name || name == ch.ID
	}
	return strings.TrimPrefix(target, "channel:") == ch.ID
}

// Joined asks Slack for the channels that the bot is in, and returns them by name.
func (c *Client) Joined(ctx context.Context) ([]Channel, error) {
	if err := c.listChannels(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var channels []Channel
	for _, name := range slices.Sorted(maps.Keys(c.channels)) {
		channels = append(channels, Channel{ID: c.channels[name], Name: name})
	}
	return channels, nil
}
