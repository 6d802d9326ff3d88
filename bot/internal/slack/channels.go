package slack

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// maxRead is how many messages one read of a channel or a thread goes through.
	maxRead = 10_000
	// maxLookups is how many people one read names. Slack allows 100 such calls a minute.
	maxLookups = 50
)

// History returns what was said in a channel after since, as far back as its latest 10,000 messages.
func (c *Client) History(ctx context.Context, target string, since time.Time) (post.History, error) {
	if !strings.HasPrefix(target, "#") && !isID(strings.TrimPrefix(target, "channel:"), channelIDs) {
		return post.History{}, fault.New(message.New("slack.notAChannel", "target", strconv.Quote(target)), message.New("slack.cureChannelForm"))
	}
	channel, err := c.Resolve(ctx, target)
	if err != nil {
		return post.History{}, err
	}
	self, err := c.identity(ctx)
	if err != nil {
		return post.History{}, err
	}
	history := post.History{Channel: channel}
	read := 0
	err = c.scan(ctx, reading{channel: channel, oldest: timestamp(since)}, func(msg wireMessage) bool {
		read++
		history.More = read > maxRead
		if !history.More && isSpeech(msg) && !self.wrote(msg) {
			history.Messages = append(history.Messages, self.said(channel, msg))
		}
		return !history.More
	})
	if err != nil {
		return post.History{}, c.forgetIfGone(channel, err)
	}
	if history.Public, err = c.isPublic(ctx, channel); err != nil {
		return post.History{}, err
	}
	for i := range history.Messages {
		history.Messages[i].Public = history.Public
	}
	slices.Reverse(history.Messages)
	c.nameAuthors(ctx, history.Messages)
	return history, nil
}

// isPublic is to be asked after a read, and is never cached, since a channel can be made private at any time.
func (c *Client) isPublic(ctx context.Context, channel string) (bool, error) {
	info, err := c.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: channel})
	if err != nil {
		return false, c.inChannel(channel, err)
	}
	return info.IsChannel && !info.IsPrivate && !info.IsMpIM, nil
}

// Thread returns the message at ts and its first 10,000 replies.
func (c *Client) Thread(ctx context.Context, channel, ts string) ([]post.Said, error) {
	self, err := c.identity(ctx)
	if err != nil {
		return nil, err
	}
	var thread []post.Said
	read := 0
	err = c.scan(ctx, reading{channel: channel, thread: ts}, func(msg wireMessage) bool {
		read++
		repeated := msg.Timestamp == ts && len(thread) > 0 // The first message heads every page.
		if isSpeech(msg) && !repeated {
			thread = append(thread, self.said(channel, msg))
		}
		return read <= maxRead
	})
	if err != nil {
		return nil, err
	}
	c.nameAuthors(ctx, thread)
	return thread, nil
}

// nameAuthors gives people their names, starting with the latest to speak.
func (c *Client) nameAuthors(ctx context.Context, messages []post.Said) {
	names := map[string]string{}
	for i, said := range slices.Backward(messages) {
		if said.Bot {
			continue
		}
		if names[said.User] == "" && len(names) < maxLookups {
			names[said.User] = c.UserName(ctx, said.User)
		}
		messages[i].Name = cmp.Or(names[said.User], said.Name)
	}
}

// identity is who the bot is, and where.
type identity struct {
	user, bot string
	// workspace is the address that links start with.
	workspace string
}

// identity asks Slack only if identify has not done so yet.
func (c *Client) identity(ctx context.Context) (identity, error) {
	if known := c.self.Load(); known != nil {
		return *known, nil
	}
	if _, err := c.identify(ctx); err != nil {
		return identity{}, err
	}
	return *c.self.Load(), nil
}

func (id identity) wrote(msg wireMessage) bool {
	return msg.User == id.user || msg.BotID == id.bot
}

func (id identity) said(channel string, msg wireMessage) post.Said {
	said := post.Said{
		Channel: channel,
		TS:      msg.Timestamp,
		Thread:  threadOf(msg),
		User:    cmp.Or(msg.User, msg.BotID),
		Bot:     byBot(msg),
		Text:    wholeText(msg),
		Time:    TimeOf(msg.Timestamp),
		Link:    id.workspace + "/archives/" + channel + "/p" + strings.ReplaceAll(msg.Timestamp, ".", ""),
		Replies: msg.ReplyCount,
	}
	if said.Thread != "" {
		said.Link += "?thread_ts=" + said.Thread
	}
	said.Name = cmp.Or(msg.Username, msg.BotProfile.Name, said.User)
	return said
}

// TimeOf reads one of Slack's timestamps, or returns the start of 1970.
func TimeOf(ts string) time.Time {
	sinceEpoch, _ := time.ParseDuration(ts + "s")
	return time.Unix(0, 0).Add(sinceEpoch)
}

// isTarget reports whether target names a channel. Since it is asked at every
// message, it lists the bot's channels only for one that is new, or once a minute.
func (c *Client) isTarget(ctx context.Context, target, channel string) (bool, error) {
	name, isName := strings.CutPrefix(target, "#")
	if !isName {
		return strings.TrimPrefix(target, "channel:") == channel, nil
	}
	c.mu.Lock()
	stale := time.Since(c.listedAt) > time.Minute
	c.mu.Unlock()
	if c.known(name) != channel && (stale || c.known(channel) == "") {
		if err := c.listChannels(ctx); err != nil && c.known(channel) == "" {
			return false, err
		}
	}
	return c.known(name) == channel, nil
}
