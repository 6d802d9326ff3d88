package slack

import (
	"context"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

const (
	// secretsDialog is the dialog's callback_id. Each input's block_id is its secret's name.
	secretsDialog = "secrets"
	secretInput   = "value"
	// maxInputs is what a modal's 100 blocks leave beside the note.
	maxInputs = 99
)

// secretsForm is the dialog that asks for secrets. Every input may be left blank,
// since a person may have only some of them at hand.
func (l *listener) secretsForm(opener post.Button, names []string) slackapi.ModalViewRequest {
	blocks := []slackapi.Block{note(l.say(message.New("slack.secretsNote")))}
	for _, name := range names[:min(len(names), maxInputs)] {
		input := slackapi.NewInputBlock(name, plain(name), nil, slackapi.NewPlainTextInputBlockElement(nil, secretInput))
		input.Optional = len(names) > 1
		blocks = append(blocks, input)
	}
	return slackapi.ModalViewRequest{
		Type:            slackapi.VTModal,
		CallbackID:      secretsDialog,
		PrivateMetadata: packButton(opener),
		Title:           plain(l.say(message.New("slack.secretsTitle"))),
		Submit:          plain(l.say(message.New("slack.secretsSave"))),
		Close:           plain(l.say(message.New("slack.close"))),
		Blocks:          slackapi.Blocks{BlockSet: blocks},
	}
}

// submit hands over what was typed, and shows the answer in the dialog's place. The dialog
// stays open until it is acknowledged, so nothing typed is lost if the bot stops before.
func (l *listener) submit(ctx context.Context, submission interaction, ack acknowledge) {
	keeper, ok := l.handler.(view.SecretKeeper)
	if !ok || submission.View.CallbackID != secretsDialog {
		ack(nil)
		return
	}
	secrets := view.Secrets{}
	for name, inputs := range submission.View.State.Values {
		if value := strings.TrimSpace(inputs[secretInput].Value); value != "" {
			secrets[name] = value
		}
	}
	opener := unpackButton(submission.View.PrivateMetadata)
	replace := func(v view.View) {
		modal := l.modal(v)
		ack(slackapi.NewUpdateViewSubmissionResponse(&modal))
	}
	slow := false
	answer := await(l.timing.timeout,
		func() view.View { return keeper.KeepSecrets(ctx, submission.User.ID, opener, secrets) },
		func() {
			slow = true
			replace(l.workingOnIt())
		})
	if len(answer) == 0 {
		answer = view.View{view.Text(l.say(message.New("slack.done")))}
	}
	if slow {
		l.showModal(ctx, submission.View.ID, "", l.modal(answer))
	} else {
		replace(answer)
	}
}
