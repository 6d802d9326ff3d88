package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

type slashCommand struct {
	User        string `json:"user_id"`
	Text        string `json:"text"`
	ResponseURL string `json:"response_url"`
}

// interaction is a click in a message, the Home tab or a modal, or a dialog that was submitted.
type interaction struct {
	Type        slackapi.InteractionType
	User        struct{ ID string }
	ResponseURL string `json:"response_url"`
	Trigger     string `json:"trigger_id"`
	Container   struct {
		Channel   string `json:"channel_id"`
		TS        string `json:"message_ts"`
		Thread    string `json:"thread_ts"`
		Ephemeral bool   `json:"is_ephemeral"`
	}
	Message wireMessage
	View    struct {
		ID              string
		Type            slackapi.ViewType
		CallbackID      string `json:"callback_id"`
		PrivateMetadata string `json:"private_metadata"`
		State           struct {
			Values map[string]map[string]struct{ Value string }
		}
	}
	Actions []struct {
		labelled
		Action post.Action `json:"action_id"`
		Choice labelled    `json:"selected_option"`
	}
}

// labelled is a button or a menu's choice, as Slack hands it back.
type labelled struct {
	Text  struct{ Text string }
	Value string
}

// button returns what was clicked or chosen. It has no action if there was neither.
func (i interaction) button() post.Button {
	if len(i.Actions) == 0 {
		return post.Button{}
	}
	action := i.Actions[0]
	if action.Action != menuAction {
		return post.Button{Action: action.Action, Label: action.Text.Text, Value: action.Value}
	}
	choice := unpackButton(action.Choice.Value)
	choice.Label = action.Choice.Text.Text
	return choice
}

// thread returns the thread that the clicked message is a reply in, or "".
func (i interaction) thread() string {
	thread := cmp.Or(i.Container.Thread, i.Message.ThreadTimestamp)
	if thread == i.Container.TS {
		return ""
	}
	return thread
}

// responder is where the answer to a command or a click goes.
type responder struct{ user, url, thread string }

// await returns work's result, and meanwhile calls slow if a person would start to wonder.
func await[T any](timeout time.Duration, work func() T, slow func()) T {
	result := make(chan T, 1)
	go func() { result <- work() }()
	select {
	case r := <-result:
		return r
	case <-time.After(timeout):
		slow()
		return <-result
	}
}

func (l *listener) workingOnIt() view.View {
	return view.View{view.Note(l.say(message.New("slack.working")))}
}

func (l *listener) command(ctx context.Context, command slashCommand) {
	to := responder{user: command.User, url: command.ResponseURL}
	answer := await(l.timing.timeout,
		func() view.View { return l.handler.Command(ctx, command.User, command.Text) },
		func() { l.respond(ctx, to, l.workingOnIt()) })
	l.respond(ctx, to, answer)
}

func (l *listener) click(ctx context.Context, click interaction) {
	work := func() view.Clicked { return l.handler.Click(ctx, click.User.ID, click.button()) }
	if click.View.Type != "" {
		l.clickInView(ctx, click, work)
		return
	}
	to := responder{user: click.User.ID, url: click.ResponseURL, thread: click.thread()}
	clicked := await(l.timing.timeout, work, func() { l.respond(ctx, to, l.workingOnIt()) })
	if len(clicked.Secrets) > 0 {
		if l.showModal(ctx, "", click.Trigger, l.secretsForm(click.button(), clicked.Secrets)) == "" {
			l.respond(ctx, to, view.View{view.Text(l.say(message.New("slack.dialogFailed")))})
		}
		return
	}
	if clicked.Settled != "" && l.replaceButton(ctx, click, clicked.Settled) {
		clicked.Settled = ""
	}
	l.respond(ctx, to, told(clicked))
}

// told is a click's whole result, for when there are no buttons to replace.
func told(clicked view.Clicked) view.View {
	if clicked.Settled == "" {
		return clicked.Answer
	}
	return append(view.View{view.Text(clicked.Settled)}, clicked.Answer...)
}

// respond shows v to the one person who asked. If Slack refuses the layout, it tries
// with the charts as characters, and then as plain text. What cannot be shown so goes to their DM.
func (l *listener) respond(ctx context.Context, to responder, v view.View) {
	v = v.Map(post.StripEscapes)
	send := func(text string, blocks *slackapi.Blocks) error {
		response := &slackapi.WebhookMessage{ResponseType: slackapi.ResponseTypeEphemeral, ThreadTimestamp: to.thread, Text: text, Blocks: blocks}
		return slackapi.PostWebhookCustomHTTPContext(ctx, to.url, l.http, response)
	}
	// An attempt goes on from the page that was refused, so that none is shown twice.
	shown := 0
	sendPages := func(r room) error {
		pages := layOut(v, r, l.language())
		for ; shown < len(pages); shown++ {
			if err := send(preview(console.Plain(v[:1])), &slackapi.Blocks{BlockSet: pages[shown]}); err != nil {
				return err
			}
		}
		return nil
	}
	r := inResponses()
	err := sendPages(r)
	if refusesResponse(err) && slices.ContainsFunc(v, isChart) {
		r.charts = 0
		err = sendPages(r)
	}
	l.warn(ctx, "cannot answer a command", err)
	if text := console.Plain(v); refusesResponse(err) && size(text) <= maxMarkdown {
		err = send("```"+escapeText(text)+"```", nil)
		l.warn(ctx, "cannot answer a command in plain text", err)
	}
	if err != nil {
		l.answerByDM(ctx, to.user, v)
	}
}

// answerByDM is for an answer that has no other way left, such as one that comes after its response_url has expired.
func (l *listener) answerByDM(ctx context.Context, user string, v view.View) {
	channel, err := l.dm(ctx, user)
	for _, text := range l.Split(post.Code("", console.Plain(v))) {
		if err == nil {
			_, err = l.Send(ctx, post.Part{Channel: channel, Text: text, Reply: true})
		}
	}
	l.warn(ctx, "cannot answer by DM", err)
}

// replaceButton puts a note in the place of the button that was clicked, and reports whether
// it did. An update replaces all blocks, so it is made only with the others in hand.
func (l *listener) replaceButton(ctx context.Context, click interaction, outcome string) bool {
	if click.Container.Ephemeral {
		return false
	}
	original := l.clickedMessage(ctx, click)
	var shown slackapi.Blocks
	if json.Unmarshal(original.Blocks, &shown) != nil {
		return false
	}
	settled := note(clip(post.StripEscapes(outcome), maxText))
	var blocks []slackapi.Block
	found := false
	for _, block := range shown.BlockSet {
		row, isRow := block.(*slackapi.ActionBlock)
		if isRow && removeSettled(row, click.button().Action) {
			found = true
			blocks = append(blocks, settled)
		}
		if !isRow || len(row.Elements.ElementSet) > 0 {
			blocks = append(blocks, block)
		}
	}
	if !found {
		return false
	}
	err := l.update(ctx, click.Container.Channel, click.Container.TS, form{original.Text, blocks})
	l.warn(ctx, "cannot replace a message's buttons", err)
	return err == nil
}

// clickedMessage reads the message from Slack if the click did not bring it along. It has no blocks if that fails.
func (l *listener) clickedMessage(ctx context.Context, click interaction) wireMessage {
	original, ts := click.Message, click.Container.TS
	if len(original.blocks()) > 0 {
		return original
	}
	err := l.scan(ctx, reading{channel: click.Container.Channel, thread: cmp.Or(click.thread(), ts)}, func(m wireMessage) bool {
		if m.Timestamp == ts {
			original = m
		}
		return m.Timestamp != ts
	})
	l.warn(ctx, "cannot read the message that was clicked", err)
	return original
}

// removeSettled takes out of a row the buttons that a click has settled, and reports whether there were any.
func removeSettled(row *slackapi.ActionBlock, clicked post.Action) bool {
	before := len(row.Elements.ElementSet)
	row.Elements.ElementSet = slices.DeleteFunc(row.Elements.ElementSet, func(element slackapi.BlockElement) bool {
		button, ok := element.(*slackapi.ButtonBlockElement)
		return ok && view.Settles(clicked, post.Action(button.ActionID))
	})
	return len(row.Elements.ElementSet) < before
}

// warn logs err, unless there is none or the bot is stopping.
func (l *listener) warn(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		l.log.Warn(what, "error", classify(err))
	}
}
