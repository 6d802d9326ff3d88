package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

const workingOnIt = view.Note("Working on it…")

type slashCommand struct {
	User        string `json:"user_id"`
	Text        string `json:"text"`
	ResponseURL string `json:"response_url"`
}

// interaction is a click on a button in a message, the Home tab or a modal.
type interaction struct {
	User        struct{ ID string }
	ResponseURL string `json:"response_url"`
	Trigger     string `json:"trigger_id"`
	Container   struct {
		Channel   string `json:"channel_id"`
		TS        string `json:"message_ts"`
		Ephemeral bool   `json:"is_ephemeral"`
	}
	Message slackapi.Msg
	View    struct {
		ID   string
		Type slackapi.ViewType
	}
	Actions []struct {
		Action post.Action `json:"action_id"`
		Text   struct{ Text string }
		Value  string
	}
}

// await returns work's result, and meanwhile calls slow if a person would start to wonder.
func await[T any](patience time.Duration, work func() T, slow func()) T {
	result := make(chan T, 1)
	go func() { result <- work() }()
	select {
	case r := <-result:
		return r
	case <-time.After(patience):
		slow()
		return <-result
	}
}

func (l *listener) command(ctx context.Context, command slashCommand) {
	answer := await(l.timing.patience,
		func() view.View { return l.handler.Command(ctx, command.User, command.Text) },
		func() { l.respond(ctx, command.ResponseURL, view.View{workingOnIt}) })
	l.respond(ctx, command.ResponseURL, answer)
}

func (l *listener) click(ctx context.Context, click interaction) {
	action := click.Actions[0]
	work := func() front.Clicked {
		return l.handler.Click(ctx, click.User.ID, post.Button{Action: action.Action, Label: action.Text.Text, Value: action.Value})
	}
	if click.View.Type != "" {
		l.clickInView(ctx, click, work)
		return
	}
	clicked := await(l.timing.patience, work, func() { l.respond(ctx, click.ResponseURL, view.View{workingOnIt}) })
	if clicked.Settled != "" && l.settle(ctx, click, clicked.Settled) {
		clicked.Settled = ""
	}
	l.respond(ctx, click.ResponseURL, told(clicked))
}

// told is a click's whole result, for when there are no buttons to replace.
func told(clicked front.Clicked) view.View {
	if clicked.Settled == "" {
		return clicked.Answer
	}
	return append(view.View{view.Text(clicked.Settled)}, clicked.Answer...)
}

// respond shows v to the one person who asked, as plain text if Slack refuses its layout.
func (l *listener) respond(ctx context.Context, url string, v view.View) {
	send := func(text string, blocks *slackapi.Blocks) error {
		response := &slackapi.WebhookMessage{ResponseType: slackapi.ResponseTypeEphemeral, Text: text, Blocks: blocks}
		return slackapi.PostWebhookCustomHTTPContext(ctx, url, l.http, response)
	}
	for _, blocks := range layOut(v, inResponses()) {
		err := send(preview(console.Plain(v[:1])), &slackapi.Blocks{BlockSet: blocks})
		if err == nil {
			continue
		}
		l.warn(ctx, "cannot answer a command", err)
		if refusesResponse(err) {
			err = send("```"+escapeText(clip(console.Plain(v), maxMarkdown))+"```", nil)
			l.warn(ctx, "cannot answer a command in plain text", err)
		}
		return
	}
}

// settle puts a note in the place of a message's buttons, and reports whether
// it did. An update replaces all blocks, so it is made only with the others in hand.
func (l *listener) settle(ctx context.Context, click interaction, outcome string) bool {
	if click.Container.Ephemeral {
		return false
	}
	channel, ts, original := click.Container.Channel, click.Container.TS, click.Message
	if len(original.Blocks.BlockSet) == 0 {
		err := l.scan(ctx, channel, cmp.Or(original.ThreadTimestamp, ts), "", func(m slackapi.Msg) bool {
			if m.Timestamp == ts {
				original = m
			}
			return m.Timestamp != ts
		})
		l.warn(ctx, "cannot read the message that was clicked", err)
	}
	all := len(original.Blocks.BlockSet)
	kept := slices.DeleteFunc(original.Blocks.BlockSet, func(b slackapi.Block) bool { return b.BlockType() == slackapi.MBTAction })
	if len(kept) == 0 || len(kept) == all {
		return false
	}
	_, _, _, err := l.api.UpdateMessageContext(ctx, channel, ts,
		slackapi.MsgOptionText(original.Text, false),
		slackapi.MsgOptionParse(false),
		slackapi.MsgOptionBlocks(append(kept, note(clip(outcome, maxText)))...))
	l.warn(ctx, "cannot replace a message's buttons", err)
	return err == nil
}

// warn logs err, unless there is none or the bot is stopping.
func (l *listener) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		l.log.Warn(what, "error", classify(err))
	}
}
