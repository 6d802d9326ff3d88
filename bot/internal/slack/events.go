package slack

import (
	"context"
	"encoding/json"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/vigil/vigil/bot/internal/front"
)

// The types of event that are acted on.
const (
	eventMessage    = "message"
	eventMention    = "app_mention"
	eventHomeOpened = "app_home_opened"
)

// delivery is a message that is acknowledged once it is stored.
type delivery struct {
	message front.Message
	ack     func()
}

// dispatch acknowledges at once all but a person's message, and waits for no handler.
func (l *listener) dispatch(ctx context.Context, request socketmode.Request, ack func()) {
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		l.event(ctx, request.Payload, ack)
	case socketmode.RequestTypeSlashCommands:
		ack()
		if command, ok := decode[slashCommand](l, request.Payload); ok {
			command.Text, _ = plainText(command.Text, l.bot)
			l.work.Go(func() { l.command(ctx, command) })
		}
	case socketmode.RequestTypeInteractive:
		ack()
		if click, ok := decode[interaction](l, request.Payload); ok && len(click.Actions) > 0 {
			l.work.Go(func() { l.click(ctx, click) })
		}
	default:
		ack()
	}
}

func (l *listener) event(ctx context.Context, payload json.RawMessage, ack func()) {
	// Only the type means the same in every event.
	kind, _ := decode[struct{ Event struct{ Type string } }](l, payload)
	switch kind.Event.Type {
	case eventMessage, eventMention:
		if m, ok := l.message(payload); ok {
			select {
			case l.inbox <- delivery{m, ack}:
			case <-ctx.Done():
			}
			return
		}
	case eventHomeOpened:
		if opened, ok := decode[struct{ Event struct{ User, Tab string } }](l, payload); ok && opened.Event.Tab == "home" {
			l.work.Go(func() { l.publishHome(ctx, opened.Event.User) })
		}
	}
	ack()
}

func (l *listener) message(payload json.RawMessage) (front.Message, bool) {
	said, ok := decode[struct{ Event slackapi.Msg }](l, payload)
	if !ok || said.Event.Edited != nil { // an edited mention comes again with no subtype
		return front.Message{}, false
	}
	return heard(said.Event, l.bot)
}

func (l *listener) hearInOrder(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case d := <-l.inbox:
			if err := l.handler.Hear(ctx, d.message); err != nil {
				l.log.Error("cannot store a message: leaving it for Slack to send again", "channel", d.message.Channel, "error", err)
				continue
			}
			d.ack()
		}
	}
}

func decode[T any](l *listener, payload json.RawMessage) (value T, ok bool) {
	if err := json.Unmarshal(payload, &value); err != nil {
		l.log.Warn("cannot read an event from Slack", "error", err)
		return value, false
	}
	return value, true
}
