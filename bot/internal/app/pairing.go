package app

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// pairing holds the code that makes its sender the first owner. There is none while the settings name owners.
type pairing struct {
	mu   sync.Mutex
	code string
}

func (b *bot) paired() bool { return len(b.engine.Snapshot().Settings.Owners) > 0 }

// offerPairing prints a new code when the settings have come to name no owner.
func (b *bot) offerPairing(out io.Writer) {
	b.pairing.mu.Lock()
	defer b.pairing.mu.Unlock()
	if b.paired() {
		b.pairing.code = ""
	} else if b.pairing.code == "" {
		b.pairing.code = rand.Text()[:10]
		_, _ = fmt.Fprintf(out, "No owner is set. To become the owner, send the bot a direct message in Slack with this pairing code: %s\n", b.pairing.code)
	}
}

// pair makes the sender of the code the owner, and until then answers each DM with where the code is.
// Any other message from a stranger is dropped, and stays so if they are let in later.
func (b *bot) pair(ctx context.Context, m view.Incoming) error {
	if !m.Direct {
		return nil
	}
	b.pairing.mu.Lock()
	defer b.pairing.mu.Unlock()
	turn := store.Turn{Session: store.MainSession(m.User), Speaker: m.User, Channel: m.Channel, TS: m.TS, Thread: m.Thread}
	if b.paired() {
		return b.engine.Conversations().Dismiss(ctx, turn, message.Message{})
	}
	given := strings.ToUpper(strings.Trim(m.Text, " \n`*_\"."))
	if b.pairing.code == "" || subtle.ConstantTimeCompare([]byte(b.pairing.code), []byte(given)) != 1 {
		return b.engine.Conversations().Dismiss(ctx, turn, message.New("pairing.whereIsTheCode"))
	}
	profile, err := b.profile(ctx, m.User)
	if err != nil {
		b.engine.Log().Warn("the new owner's language and time zone are not known", "error", err)
	}
	if err := b.editor.Pair(ctx, m.User, profile.Locale, profile.Zone); err != nil {
		return b.engine.Conversations().Dismiss(ctx, turn, message.New("pairing.notWritten", "problem", err))
	}
	b.pairing.code = ""
	return b.engine.Conversations().Dismiss(ctx, turn, message.New("pairing.paired"))
}
