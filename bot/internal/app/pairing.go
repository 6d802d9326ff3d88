package app

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/jobs/store"
)

// pairing holds the code that makes its sender the first owner. There is none while the settings name owners.
type pairing struct {
	mu   sync.Mutex
	code string
}

// offerPairing prints a new code when the settings have come to name no owner.
func (b *bot) offerPairing(out io.Writer) {
	b.pairing.mu.Lock()
	defer b.pairing.mu.Unlock()
	if len(b.engine.Snapshot().Settings.Owners) > 0 {
		b.pairing.code = ""
	} else if b.pairing.code == "" {
		b.pairing.code = rand.Text()[:10]
		_, _ = fmt.Fprintf(out, "No owner is set. To become the owner, send the bot a direct message in Slack with this pairing code: %s\n", b.pairing.code)
	}
}

// pair makes the sender of the code the owner. Any other message from a stranger is dropped, and stays so if they are let in later.
func (b *bot) pair(ctx context.Context, m front.Message) error {
	b.pairing.mu.Lock()
	defer b.pairing.mu.Unlock()
	code, given := b.pairing.code, strings.ToUpper(strings.Trim(m.Text, " \n`*_\"."))
	// As a finished turn, it is not taken for a missed message.
	finished := store.Turn{Session: store.MainSession(m.User), Speaker: m.User, Channel: m.Channel, TS: m.TS, At: b.engine.Now()}
	if !m.Direct {
		return nil
	} else if code == "" || len(b.engine.Snapshot().Settings.Owners) > 0 || subtle.ConstantTimeCompare([]byte(code), []byte(given)) != 1 {
		return b.engine.DB().Write(ctx, func(w *store.Tx) { w.AddTurn(finished) })
	}
	answer := "Paired: you are the owner. Say what you want watched, in any language, or type `/vigil help`."
	if err := b.editor.Pair(ctx, m.User); err != nil {
		answer = "That is the code, but the settings could not be written. Mend this, and send it again: " + err.Error()
	} else {
		b.pairing.code = ""
	}
	return b.engine.Change(ctx, func(w *store.Tx) {
		if w.AddTurn(finished) {
			w.AddPost(store.Post{Kind: store.ReplyPost, Owner: m.User, Target: m.Channel, Text: answer, Known: true, CreatedAt: b.engine.Now()})
		}
	})
}
