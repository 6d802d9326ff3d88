package slacktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Message is what a person writes.
type Message struct {
	// User defaults to Owner, and Channel to that user's DM.
	User, Channel string
	Thread        string
	// Text is in Slack's markup: "<@"+Bot+">" mentions the bot.
	Text string
	// File is the name of an attached file, FileType its media type, and FileData its bytes.
	File, FileType, FileData string
	// FileFields is a JSON object of more fields for the file, such as a clip's subtype and transcription.
	FileFields string
	// Blocks and Attachments are JSON arrays, as Slack has them.
	Blocks, Attachments string
	// OtherBot, unless empty, is the name of a bot that writes in place of User.
	OtherBot string
	// Subtype is Slack's, such as "thread_broadcast" or "channel_join".
	Subtype string
}

// Say puts m in the history, sends the events that the app subscribes to, and
// waits until each is acknowledged. The timestamp is valid also with an error,
// such as ErrUndelivered while the bot is away.
func (s *Server) Say(ctx context.Context, m Message) (ts string, err error) {
	m.User = cmp.Or(m.User, Owner)
	m.Channel = cmp.Or(m.Channel, DM(m.User))
	kept := &message{Message: m}
	s.change(func() { s.keep(kept) })
	return kept.ts, s.Redeliver(ctx, kept.ts)
}

// Redeliver sends a message's events again, as Slack does when it gets no acknowledgement.
func (s *Server) Redeliver(ctx context.Context, ts string) error {
	var events []object
	var err error
	s.change(func() { events, err = s.eventsOf(ts) })
	for _, event := range events {
		if err := s.event(ctx, event); err != nil {
			return err
		}
	}
	return err
}

// eventsOf needs the lock held.
func (s *Server) eventsOf(ts string) ([]object, error) {
	m := s.find(ts)
	if m == nil {
		return nil, fmt.Errorf("no message has the timestamp %q", ts)
	}
	kind, err := s.kind(m.Channel)
	if err != nil {
		return nil, fmt.Errorf("the bot cannot hear %s: %w", m.Channel, err)
	}
	event := m.wire(false)
	event["channel"] = m.Channel
	event["channel_type"] = strings.TrimSuffix(kind, "s")
	var events []object
	if s.subscribed("message." + kind) {
		events = append(events, maps.Clone(event))
	}
	if kind != "im" && strings.Contains(m.Text, "<@"+Bot+">") && s.subscribed("app_mention") {
		event["type"] = "app_mention"
		events = append(events, event)
	}
	return events, nil
}

func (s *Server) event(ctx context.Context, event object) error {
	return s.Push(ctx, "events_api", object{"type": "event_callback", "event": event})
}

// Command types the app's slash command with line after it, and returns the
// first answer. WaitEphemeral gives later ones: a slow command's, or a long one's other pages.
func (s *Server) Command(ctx context.Context, user, line string) (Post, error) {
	var id string
	var err error
	s.change(func() { id, err = s.id("response-"), s.need("commands") })
	if err != nil || len(s.app.Features.Commands) == 0 {
		return Post{}, errors.New("the app manifest has no slash command, or lacks the scope for one")
	}
	err = s.Push(ctx, "slash_commands", object{
		"command": s.app.Features.Commands[0].Command, "text": line, "user_id": user, "channel_id": DM(user),
		"is_enterprise_install": "false", "response_url": s.web.URL + "/respond/" + id, "trigger_id": user,
	})
	if err != nil {
		return Post{}, err
	}
	answers := func() []Post { return read(s, func() []Post { return s.responses[id] }) }
	if err := s.Wait(ctx, func() bool { return len(answers()) > 0 }); err != nil {
		return Post{}, fmt.Errorf("waiting for an answer to %q: %w", line, err)
	}
	return answers()[0], nil
}

// Click presses the first button for action in p, which may be out of date, and waits for the acknowledgement.
func (s *Server) Click(ctx context.Context, user string, p Post, action string) error {
	return s.click(ctx, user, s.clickIn(p), p.Buttons, func(b Button) bool { return b.Action == action })
}

// Choose picks the first choice in p's menu whose value starts with prefix, and waits for the acknowledgement.
func (s *Server) Choose(ctx context.Context, user string, p Post, prefix string) error {
	i := slices.IndexFunc(p.Menu, func(b Button) bool { return strings.HasPrefix(b.Value, prefix) })
	if i < 0 {
		return fmt.Errorf("no such choice among %v", p.Menu)
	}
	choice := p.Menu[i]
	option := object{"value": choice.Value, "text": object{"type": "plain_text", "text": choice.Label}}
	return s.act(ctx, user, s.clickIn(p), object{"type": "overflow", "action_id": choice.Action, "selected_option": option})
}

// clickIn returns the fields that say where a click in p was.
func (s *Server) clickIn(p Post) object {
	click := object{"container": object{"type": "message", "channel_id": p.Channel, "message_ts": p.TS, "thread_ts": p.Thread, "is_ephemeral": p.TS == ""}}
	s.change(func() {
		click["response_url"] = s.web.URL + "/respond/" + s.id("response-")
		if m := s.find(p.TS); m != nil && !s.options.BareClicks {
			click["message"] = m.wire(false)
		}
	})
	return click
}

// ClickView presses the button in v that has this action and value, and waits for the acknowledgement.
func (s *Server) ClickView(ctx context.Context, v View, action, value string) error {
	kind := "home"
	if v.Modal {
		kind = "modal"
	}
	click := object{"container": object{"type": "view", "view_id": v.ID}, "view": object{"id": v.ID, "type": kind}}
	return s.click(ctx, v.User, click, v.Buttons, func(b Button) bool { return b.Action == action && b.Value == value })
}

func (s *Server) click(ctx context.Context, user string, click object, buttons []Button, match func(Button) bool) error {
	i := slices.IndexFunc(buttons, match)
	if i < 0 {
		return fmt.Errorf("no such button among %v", buttons)
	}
	b := buttons[i]
	return s.act(ctx, user, click, object{"type": "button", "action_id": b.Action, "value": b.Value, "text": object{"type": "plain_text", "text": b.Label}})
}

func (s *Server) act(ctx context.Context, user string, click, action object) error {
	if !s.app.Settings.Interactivity.Enabled {
		return errors.New("the app manifest has interactivity off")
	}
	action["block_id"] = "b"
	click["type"], click["user"], click["trigger_id"] = "block_actions", object{"id": user}, user
	click["actions"] = []object{action}
	return s.Push(ctx, "interactive", click)
}

// OpenHome opens the Home tab, and returns the next one that is published for user.
func (s *Server) OpenHome(ctx context.Context, user string) (View, error) {
	if !read(s, func() bool { return s.subscribed("app_home_opened") }) {
		return View{}, errors.New("the app manifest does not subscribe to app_home_opened")
	}
	before := s.Views()
	if err := s.event(ctx, object{"type": "app_home_opened", "user": user, "channel": DM(user), "tab": "home"}); err != nil {
		return View{}, err
	}
	return latest(ctx, s, "the Home tab", &s.views, func(v View) bool {
		return v.User == user && !v.Modal && !slices.ContainsFunc(before, func(old View) bool { return old.ID == v.ID })
	})
}
