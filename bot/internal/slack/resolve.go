package slack

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// The letters with which each kind of id starts.
const (
	userIDs    = "UW"
	groupIDs   = "S"
	channelIDs = "CG"
	dmIDs      = "D"
)

const pageSize = 200

func isID(s, kinds string) bool {
	return len(s) > 1 && strings.Contains(kinds, s[:1]) && strings.Trim(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// Resolve turns a target into a channel's id. A name is looked for among the
// channels that the bot is in, public or private, and they are listed afresh if it is not known.
func (c *Client) Resolve(ctx context.Context, target string) (string, error) {
	if target == post.Owner {
		return "", retryable(message.New("slack.noOwner"), message.New("slack.cureOwner"))
	}
	if name, ok := strings.CutPrefix(target, "#"); ok {
		return c.named(ctx, name)
	}
	if id := post.UserOf(target); isID(id, userIDs) {
		return c.dm(ctx, id)
	}
	if id := strings.TrimPrefix(target, "channel:"); isID(id, channelIDs+dmIDs) {
		return id, nil
	}
	return "", fault.New(message.New("slack.badTarget", "target", strconv.Quote(target)), message.New("slack.cureTargetForm"))
}

func (c *Client) dm(ctx context.Context, user string) (string, error) {
	c.mu.Lock()
	id := c.dms[user]
	c.mu.Unlock()
	if id != "" {
		return id, nil
	}
	channel, _, _, err := c.api.OpenConversationContext(ctx, &slackapi.OpenConversationParameters{Users: []string{user}})
	if err != nil {
		return "", c.inChannel(user, err)
	}
	if channel == nil {
		return "", retryable(message.New("slack.noChannel"))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dms[user] = channel.ID
	return channel.ID, nil
}

func (c *Client) named(ctx context.Context, name string) (string, error) {
	if id := c.known(name); id != "" {
		return id, nil
	}
	if err := c.listChannels(ctx); err != nil {
		return "", err
	}
	if id := c.known(name); id != "" {
		return id, nil
	}
	return "", fault.New(message.New("slack.notInNamed", "name", name), message.New("slack.cureName"))
}

// known returns the id of one of the bot's channels, given its name or its id,
// which is all that Slack may pass on when a person types the name.
func (c *Client) known(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id := c.channels[strings.ToLower(name)]; id != "" {
		return id
	}
	for _, id := range c.channels {
		if id == name {
			return id
		}
	}
	return ""
}

func (c *Client) listChannels(ctx context.Context) error {
	ids := map[string]string{}
	query := slackapi.GetConversationsForUserParameters{Types: []string{"public_channel", "private_channel"}, ExcludeArchived: true, Limit: pageSize}
	for more := true; more; more = query.Cursor != "" {
		page, next, err := c.api.GetConversationsForUserContext(ctx, &query)
		if err != nil {
			return classify(err)
		}
		for _, channel := range page {
			ids[channel.Name] = channel.ID
		}
		query.Cursor = next
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.channels = ids
	c.listedAt = time.Now()
	return nil
}

// nameOf returns "#name" if the channel's name is known, and else its id.
func (c *Client) nameOf(channel string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, id := range c.channels {
		if id == channel {
			return "#" + name
		}
	}
	return channel
}

// forgetIfGone returns err. If that is final it drops the channel, whose name may have passed to another.
func (c *Client) forgetIfGone(channel string, err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !classify(err).Retryable {
		maps.DeleteFunc(c.channels, func(_, id string) bool { return id == channel })
	}
	return err
}
