package slack

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// clockSkew is how far this machine's clock may be ahead of Slack's.
	clockSkew = 10 * time.Minute
	// recentThreads is how many earlier messages Missed looks under for new replies.
	recentThreads = 200
)

// timestamp writes t as Slack does, at a fixed width, so that timestamps compare as strings.
func timestamp(t time.Time) string {
	micros := max(0, t.UnixMicro())
	return fmt.Sprintf("%010d.%06d", micros/1e6, micros%1e6)
}

// Find returns the timestamp of the message that carries m's Key, or "" if none was posted since then.
func (c *Client) Find(ctx context.Context, m post.Part, since time.Time) (string, error) {
	var ts string
	err := c.scan(ctx, m.Channel, m.Thread, timestamp(since.Add(-clockSkew)), func(found slackapi.Msg) bool {
		if found.Metadata.EventType == metadataType && found.Metadata.EventPayload[metadataKey] == m.Key {
			ts = found.Timestamp
		}
		return ts == ""
	})
	return ts, err
}

// Missed returns what user wrote in their DM after since, oldest first, with
// their replies in threads that are new or among the 200 messages before.
func (c *Client) Missed(ctx context.Context, user string, since time.Time) ([]view.Incoming, error) {
	self, err := c.identify(ctx)
	if err != nil {
		return nil, err
	}
	channel, err := c.dm(ctx, user)
	if err != nil {
		return nil, err
	}
	after := timestamp(since)
	missed := map[string]view.Incoming{} // a reply that is also sent to the DM comes twice
	keep := func(found slackapi.Msg) bool {
		found.Channel = channel
		if m, ok := heard(found, self.UserID); ok && m.User == user && m.TS > after {
			missed[m.TS] = m
		}
		return true
	}
	var threads []string
	earlier := 0
	err = c.scan(ctx, channel, "", "", func(found slackapi.Msg) bool {
		if found.LatestReply > after {
			threads = append(threads, found.Timestamp)
		}
		if found.Timestamp <= after {
			earlier++
		}
		return keep(found) && earlier < recentThreads
	})
	if err != nil {
		return nil, err
	}
	for _, thread := range threads {
		if err := c.scan(ctx, channel, thread, after, keep); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(missed), func(a, b view.Incoming) int { return strings.Compare(a.TS, b.TS) }), nil
}

// scan visits a channel's messages newest first, or a thread's oldest first,
// until visit returns false. Unless oldest is "", it leaves out those before.
func (c *Client) scan(ctx context.Context, channel, thread, oldest string, visit func(slackapi.Msg) bool) error {
	for cursor := ""; ; {
		page, next, err := c.page(ctx, channel, thread, oldest, cursor)
		if err != nil {
			return c.inChannel(channel, err)
		}
		for _, m := range page {
			if !visit(m.Msg) {
				return nil
			}
		}
		if next == "" {
			return nil
		}
		cursor = next
	}
}

func (c *Client) page(ctx context.Context, channel, thread, oldest, cursor string) (page []slackapi.Message, next string, err error) {
	if thread != "" {
		page, _, next, err = c.api.GetConversationRepliesContext(ctx, &slackapi.GetConversationRepliesParameters{
			ChannelID: channel, Timestamp: thread, Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
		})
		// Slack once closed a channel's threads to bots. Should it do so again, no new token would cure it.
		if code(err) == "not_allowed_token_type" {
			err = fault.New(message.New("slack.threadUnreadable"))
		}
		return page, next, err
	}
	history, err := c.api.GetConversationHistoryContext(ctx, &slackapi.GetConversationHistoryParameters{
		ChannelID: channel, Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return history.Messages, history.ResponseMetaData.NextCursor, nil
}
