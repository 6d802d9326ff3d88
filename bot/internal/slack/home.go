package slack

import (
	"context"
	"slices"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
)

func (l *listener) publishHome(ctx context.Context, user string) {
	home := slackapi.HomeTabViewRequest{Type: slackapi.VTHomeTab, Blocks: viewBlocks(l.handler.Home(ctx, user), l.language())}
	_, err := l.api.PublishViewContext(ctx, slackapi.PublishViewContextRequest{UserID: user, View: home})
	l.warn(ctx, "cannot publish the Home tab", err)
}

// clickInView answers in a modal, since a view has no response_url. A modal can
// be opened only just after the click, so slow work gets one first and fills it later.
func (l *listener) clickInView(ctx context.Context, click interaction, work func() view.Clicked) {
	var open string
	if click.View.Type == slackapi.VTModal {
		open = click.View.ID
	}
	show := func(request slackapi.ModalViewRequest) { open = l.showModal(ctx, open, click.Trigger, request) }
	clicked := await(l.timing.timeout/2, work, func() { show(l.modal(l.workingOnIt())) })
	answer := told(clicked)
	switch {
	case len(clicked.Secrets) > 0:
		show(l.secretsForm(click.button(), clicked.Secrets))
	case len(answer) > 0:
		show(l.modal(answer))
		if open == "" {
			l.answerByDM(ctx, click.User.ID, answer)
		}
	case open != "":
		show(l.modal(view.View{view.Text(l.say(message.New("slack.done")))}))
	}
	l.publishHome(ctx, click.User.ID)
}

// showModal replaces the modal with this id or, if id is "", opens one with the
// trigger. It returns the modal's id, or "" if none could be opened.
func (l *listener) showModal(ctx context.Context, id, trigger string, request slackapi.ModalViewRequest) string {
	if id != "" {
		_, err := l.api.UpdateViewContext(ctx, request, "", "", id)
		if code(err) != "not_found" { // That means that the person has closed it.
			l.warn(ctx, "cannot update a modal", err)
		}
		return id
	}
	opened, err := l.api.OpenViewContext(ctx, trigger, request)
	if err != nil {
		l.warn(ctx, "cannot open a modal", err)
		return ""
	}
	return opened.ID
}

func (l *listener) modal(v view.View) slackapi.ModalViewRequest {
	return slackapi.ModalViewRequest{
		Type:   slackapi.VTModal,
		Title:  plain("Vigil"),
		Close:  plain(l.say(message.New("slack.close"))),
		Blocks: viewBlocks(v, l.language()),
	}
}

func viewBlocks(v view.View, language message.Language) slackapi.Blocks {
	blocks := slices.Concat(layOut(v, inView(), language)...)
	if len(blocks) == 0 {
		blocks = append(blocks, note(message.New("slack.nothingToShow").In(language)))
	}
	return slackapi.Blocks{BlockSet: blocks}
}
