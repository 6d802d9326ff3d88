package source

import (
	"context"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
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

// digestDefaults suit a source that is summed up as a whole: a day of it, in one run if it fits.
func digestDefaults() manifest.Source {
	return manifest.Source{Since: manifest.Span{Length: 24 * time.Hour}, Limit: maxWaiting, MaxTokens: 8000}
}

func slackKind() kind {
	return kind{
		required: []string{"channel"},
		optional: []string{"since"},
		fields:   []field{moreField},
		item:     reflect.TypeFor[channelMessage](),
		defaults: digestDefaults(),
		guarded:  true,
		check:    checkSince,
		read:     readSlack,
	}
}

func readSlack(ctx context.Context, r request) (Look, error) {
	history, err := r.history(ctx, r.spec.Channel, r.since())
	if err != nil {
		return Look{}, err
	}
	if !history.Public {
		if err := r.Links.MayTellOf(r.spec.Channel, history.Channel); err != nil {
			return Look{}, err
		}
	}
	messages := make([]channelMessage, len(history.Messages))
	for i, m := range history.Messages {
		messages[i] = channelMessage{ts: m.TS, User: m.User, Name: m.Name, Bot: m.Bot, Text: m.Text, Time: inZone(m.Time, r.Now), Link: m.Link, Replies: m.Replies}
	}
	look, err := itemsOf(messages, func(m channelMessage) string { return m.ts })
	look.More = history.More
	return look, err
}

func (r request) history(ctx context.Context, channel string, since time.Time) (post.History, error) {
	if r.Channels == nil {
		return post.History{}, fault.New(message.New("teams.noSlack", "channel", channel), message.New("teams.noSlackCure"))
	}
	return r.Channels.History(ctx, channel, since)
}
