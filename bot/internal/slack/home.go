package slack

import (
	"context"
	"slices"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/bot/internal/view"
)

func (l *listener) publishHome(ctx context.Context, user string) {
	home := slackapi.HomeTabViewRequest{Type: slackapi.VTHomeTab, Blocks: viewBlocks(l.handler.Home(ctx, user))}
	_, err := l.api.PublishViewContext(ctx, slackapi.PublishViewContextRequest{UserID: user, View: home})
	l.warn(ctx, "cannot publish the Home tab", err)
}

// clickInView answers in a modal, since a view has no response_url. A modal can
// be opened only just after the click, so slow work gets one first and fills it later.
func (l *listener) clickInView(ctx context.Context, click interaction, work func() front.Clicked) {
	var modal string
	if click.View.Type == slackapi.VTModal {
		modal = click.View.ID
	}
	show := func(v view.View) {
		request := slackapi.ModalViewRequest{Type: slackapi.VTModal, Title: plain("Vigil"), Close: plain("Close"), Blocks: viewBlocks(v)}
		if modal != "" {
			_, err := l.api.UpdateViewContext(ctx, request, "", "", modal)
			if code(err) != "not_found" { // the person has closed it
				l.warn(ctx, "cannot update a modal", err)
			}
			return
		}
		opened, err := l.api.OpenViewContext(ctx, click.Trigger, request)
		if l.warn(ctx, "cannot open a modal", err); err == nil {
			modal = opened.ID
		}
	}
	if answer := told(await(l.timing.patience/2, work, func() { show(view.View{workingOnIt}) })); len(answer) > 0 {
		show(answer)
	} else if modal != "" {
		show(view.View{view.Text("Done.")})
	}
	l.publishHome(ctx, click.User.ID)
}

func viewBlocks(v view.View) slackapi.Blocks {
	blocks := slices.Concat(layOut(v, inView())...)
	if len(blocks) == 0 {
		blocks = append(blocks, note("Nothing to show."))
	}
	return slackapi.Blocks{BlockSet: blocks}
}
