package slack

import (
	"context"
	"encoding/json"
	"errors"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/vigil/vigil/bot/internal/view"
)

// The types of event that are acted on.
const (
	eventMessage    = "message"
	eventMention    = "app_mention"
	eventHomeOpened = "app_home_opened"
)

// acknowledge tells Slack that a request was taken. The payload may be nil.
type acknowledge func(payload any)

// delivery is a message that is acknowledged once it is stored.
type delivery struct {
	event wireMessage
	self  identity
	ack   acknowledge
}

// dispatch acknowledges at once all but a message and a dialog, and waits for no handler.
func (l *listener) dispatch(ctx context.Context, request socketmode.Request, ack acknowledge) {
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		l.event(ctx, request.Payload, ack)
	case socketmode.RequestTypeSlashCommands:
		ack(nil)
		if command, ok := decode[slashCommand](l, request.Payload); ok {
			command.Text, _ = plainText(command.Text, l.self.Load().user)
			l.work.Go(func() { l.command(ctx, command) })
		}
	case socketmode.RequestTypeInteractive:
		l.interact(ctx, request.Payload, ack)
	default:
		ack(nil)
	}
}

func (l *listener) interact(ctx context.Context, payload json.RawMessage, ack acknowledge) {
	act, ok := decode[interaction](l, payload)
	if ok && act.Type == slackapi.InteractionTypeViewSubmission {
		l.work.Go(func() { l.submit(ctx, act, ack) })
		return
	}
	ack(nil)
	if ok && act.button().Action != "" {
		l.work.Go(func() { l.click(ctx, act) })
	}
}

func (l *listener) event(ctx context.Context, payload json.RawMessage, ack acknowledge) {
	// Only the type means the same in every event.
	kind, _ := decode[struct{ Event struct{ Type string } }](l, payload)
	switch kind.Event.Type {
	case eventMessage, eventMention:
		said, ok := decode[struct{ Event wireMessage }](l, payload)
		self := *l.self.Load()
		// An edited mention comes again with no subtype.
		if ok && said.Event.Edited == nil && isSpeech(said.Event) && !self.wrote(said.Event) {
			select {
			case l.inbox <- delivery{said.Event, self, ack}:
			case <-ctx.Done():
			}
			return
		}
	case eventHomeOpened:
		opened, ok := decode[struct{ Event struct{ User, Tab string } }](l, payload)
		if ok && opened.Event.Tab == "home" {
			l.work.Go(func() { l.publishHome(ctx, opened.Event.User) })
		}
	}
	ack(nil)
}

func (l *listener) hearInOrder(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case d := <-l.inbox:
			if err := errors.Join(l.hear(ctx, d), l.overhear(ctx, d)); err != nil {
				l.log.Error("cannot store a message: leaving it for Slack to send again", "channel", d.event.Channel, "error", err)
				continue
			}
			d.ack(nil)
		}
	}
}

// hear hands over a message that a person may have meant for the bot.
func (l *listener) hear(ctx context.Context, d delivery) error {
	m, ok := heard(d.event, d.self.user)
	if !ok {
		return nil
	}
	return l.handler.Hear(ctx, m)
}

// overhear hands over a message in a channel that is followed. A mention is left out, since it also comes as a message.
func (l *listener) overhear(ctx context.Context, d delivery) error {
	follower, ok := l.handler.(view.Follower)
	if !ok || d.event.Type != eventMessage || !isID(d.event.Channel, channelIDs) {
		return nil
	}
	var errs []error
	for _, target := range follower.Followed() {
		followed, err := l.isTarget(ctx, target, d.event.Channel)
		if followed {
			said := d.self.said(d.event.Channel, d.event)
			said.Public = d.event.ChannelType == "channel"
			err = follower.Overhear(ctx, target, said)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// decode never logs the payload, which may hold secrets.
func decode[T any](l *listener, payload json.RawMessage) (value T, ok bool) {
	if err := json.Unmarshal(payload, &value); err != nil {
		l.log.Warn("cannot read an event from Slack", "error", err)
		return value, false
	}
	return value, true
}
