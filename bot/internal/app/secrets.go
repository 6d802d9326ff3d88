package app

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

var _ view.SecretKeeper = (*bot)(nil)

// askSecrets opens the dialog for the secrets that a button names.
func (b *bot) askSecrets(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return view.Clicked{Answer: b.text(message.New("secrets.ownersOnly"))}, nil
	}
	names, err := b.editor.SecretsToAsk(ctx, button)
	return view.Clicked{Secrets: names}, err
}

// KeepSecrets stores what an owner has typed into that dialog.
func (b *bot) KeepSecrets(ctx context.Context, user string, _ post.Button, secrets view.Secrets) view.View {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return b.text(message.New("secrets.ownersOnly"))
	}
	outcome, err := b.editor.SetSecrets(ctx, secrets)
	return b.shown(b.text(outcome), err)
}
