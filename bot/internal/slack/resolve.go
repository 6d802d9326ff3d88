package slack

import (
	"context"
	"fmt"
	"maps"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/jobs/fault"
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
		return "", &fault.Error{Cause: "no owner is paired yet", Cure: "send the bot its pairing code by DM, or set owners in manifests/settings.toml", Passing: true}
	}
	if name, ok := strings.CutPrefix(target, "#"); ok {
		return c.named(ctx, name)
	}
	if id := strings.TrimPrefix(target, "user:"); isID(id, userIDs) {
		return c.dm(ctx, id)
	}
	if id := strings.TrimPrefix(target, "channel:"); isID(id, channelIDs+dmIDs) {
		return id, nil
	}
	return "", &fault.Error{
		Cause: fmt.Sprintf("%q names no channel or person", target),
		Cure:  `write "#name", or an id such as "C012AB3CD" or "U012AB3CD"`,
	}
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
		return "", &fault.Error{Cause: "Slack's answer had no channel", Passing: true}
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
	return "", &fault.Error{Cause: "the bot is not in a channel #" + name, Cure: "check the name, and " + cureInvite}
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

// forget drops a channel that refused a post: its name may have passed to another.
func (c *Client) forget(channel string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.channels, func(_, id string) bool { return id == channel })
}
