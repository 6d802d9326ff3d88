package app

import (
	"context"

	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

var _ front.SecretKeeper = (*bot)(nil)

// askSecrets opens the dialog for the secrets that a button names.
func (b *bot) askSecrets(ctx context.Context, user string, button post.Button) (front.Clicked, error) {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return front.Clicked{Answer: b.text(message.New("secrets.ownersOnly"))}, nil
	}
	names, err := b.editor.SecretsToAsk(ctx, button)
	return front.Clicked{Secrets: names}, err
}

// KeepSecrets stores what an owner has typed into that dialog.
func (b *bot) KeepSecrets(ctx context.Context, user string, _ post.Button, secrets front.Secrets) view.View {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return b.text(message.New("secrets.ownersOnly"))
	}
	outcome, err := b.editor.SetSecrets(ctx, secrets)
	return b.shown(b.text(outcome), err)
}
