package source

import (
	"context"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
)

// channelMessage is a message at the top level of a Slack channel.
type channelMessage struct {
	ts      string
	User    string    `expr:"user" json:"user"`
	Name    string    `expr:"name" json:"name"`
	Bot     bool      `expr:"bot" json:"bot,omitempty"`
	Text    string    `expr:"text" json:"text"`
	Time    time.Time `expr:"time" json:"time,omitzero"`
	Link    string    `expr:"link" json:"link"`
	Replies int       `expr:"replies" json:"replies"`
}

type slackConfig struct {
	Channel string `toml:"channel" rule:"required,channel" doc:"The channel to read, as #name or an id."`
	lookBack
}

func slackKind() kind {
	return kind{name: "slack", config: slackConfig{}, fields: []field{moreField}, item: reflect.TypeFor[channelMessage](), guarded: true}
}

func (c slackConfig) access() Access {
	return Access{Reads: message.New("power.channel", "channel", post.Inline(c.Channel)), Channel: c.Channel, subject: []string{c.Channel}}
}

func (c slackConfig) read(ctx context.Context, r request) (Look, error) {
	history, err := r.history(ctx, c.Channel, c.startOfDigest(r))
	if err != nil {
		return Look{}, err
	}
	if !history.Public {
		if err := r.Links.MayTellOf(c.Channel, history.Channel); err != nil {
			return Look{}, err
		}
	}
	messages := make([]channelMessage, len(history.Messages))
	for i, m := range history.Messages {
		messages[i] = channelMessage{ts: m.TS, User: m.User, Name: m.Name, Bot: m.Bot, Text: m.Text, Time: inZone(m.Time, r.Now), Link: m.Link, Replies: m.Replies}
	}
	look, err := itemsOf(messages, func(m channelMessage) string { return m.ts })
	look.More, look.Memo.Unread = history.More, r.Now.UTC()
	if history.More {
		look.Warnings = []record.Warning{{Key: "more", Message: message.New("reading.moreMessages", "count", len(messages))}}
	}
	return look, err
}

func (r request) history(ctx context.Context, channel string, since time.Time) (post.History, error) {
	if r.Channels == nil {
		return post.History{}, fault.New(message.New("teams.noSlack", "channel", channel), message.New("teams.noSlackCure"))
	}
	return r.Channels.History(ctx, channel, since)
}
