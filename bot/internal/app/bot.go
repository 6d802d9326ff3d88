// Package app is the running bot: who may speak, which session they speak in,
// and the front ends, the engine and the HTTP server wired together.
package app

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

const (
	notAdmitted = view.Text("This assistant is private. An owner can add you to members in its settings.")
	// holdTurns is the longest that a new message waits for those that were missed before it.
	holdTurns = 10 * time.Second
)

// bot answers people, whichever front end they come through.
type bot struct {
	engine  *jobs.Engine
	editor  *edit.Editor
	pairing pairing

	// catching guards catchingUp, so that no turn is held after the rest were released.
	catching   sync.RWMutex
	catchingUp bool
	// unheard says that a message could not be stored. Slack gives up on it within minutes, so it must be fetched.
	unheard atomic.Bool
}

var _ front.Handler = (*bot)(nil)

func (b *bot) caller(user string) command.Caller {
	return command.Caller{Engine: b.engine, Editor: b.editor, User: user}
}

func (b *bot) admits(user string) bool { return b.engine.Snapshot().Settings.Admits(user) }

// Hear stores a message that is meant for the bot, from someone who may speak.
func (b *bot) Hear(ctx context.Context, m front.Message) error {
	if !b.admits(m.User) {
		return b.pair(ctx, m)
	}
	turn, meant, err := b.turnOf(ctx, m)
	if err != nil || !meant {
		return err
	}
	b.catching.RLock()
	defer b.catching.RUnlock()
	if b.catchingUp {
		turn.Due = b.engine.Now().Add(holdTurns)
	}
	if err = b.engine.Hear(ctx, turn); store.Failed(err) {
		b.unheard.Store(true)
	}
	return err
}

// turnOf gives a DM its user's main session, and a thread a session of its own. In a channel
// the bot listens when it is named, under its own posts, and in threads where it has spoken.
func (b *bot) turnOf(ctx context.Context, m front.Message) (turn store.Turn, meant bool, err error) {
	turn = store.Turn{Session: store.MainSession(m.User), Speaker: m.User, Direct: m.Direct, Channel: m.Channel, TS: m.TS, Thread: m.Thread, Text: m.Text}
	if !m.Direct && m.Thread == "" {
		turn.Thread = m.TS
	}
	if turn.Thread != "" {
		turn.Session = store.ThreadSession(m.Channel, turn.Thread)
	}
	if m.Direct || m.Mentioned || m.Thread == "" {
		return turn, m.Direct || m.Mentioned, nil
	}
	err = b.engine.DB().Read(ctx, func(r *store.Reader) {
		_, posted := r.PostAt(m.Channel, m.Thread)
		_, asked := r.TurnAt(m.Channel, m.Thread)
		meant = posted || asked || r.HasSession(turn.Session)
	})
	return turn, meant, err
}

// Command answers a slash command.
func (b *bot) Command(ctx context.Context, user, line string) view.View {
	if !b.admits(user) {
		return view.View{notAdmitted}
	}
	return b.shown(b.caller(user).Line(ctx, line))
}

func (b *bot) shown(answer command.Answer, err error) view.View {
	if err != nil {
		return view.Failure(errors.New(b.engine.Snapshot().Env.Hide(err.Error())))
	}
	return answer.View
}

// Click answers a button.
func (b *bot) Click(ctx context.Context, user string, button post.Button) front.Clicked {
	switch deciding := button.Action == post.Approve || button.Action == post.Reject; {
	case !b.admits(user):
		return front.Clicked{Answer: view.View{notAdmitted}}
	case !deciding:
		return front.Clicked{Answer: b.shown(b.caller(user).Words(ctx, string(button.Action), "--", button.Value))}
	case !b.engine.Snapshot().Settings.IsOwner(user):
		return front.Clicked{Answer: view.View{view.Text("Only an owner can decide this.")}}
	case edit.Owns(button):
		settled, err := b.editor.Decide(ctx, user, button)
		if err != nil {
			return front.Clicked{Answer: b.shown(command.Answer{}, err)}
		}
		return front.Clicked{Settled: settled}
	case !b.engine.Decide(user, button):
		return front.Clicked{Settled: "This request is no longer open."}
	case button.Action == post.Approve:
		return front.Clicked{Settled: "Approved."}
	}
	return front.Clicked{Settled: "Rejected."}
}

// Home gives the Home tab.
func (b *bot) Home(ctx context.Context, user string) view.View {
	if !b.admits(user) {
		return view.View{notAdmitted}
	}
	home, err := b.caller(user).Home(ctx)
	return b.shown(command.Answer{View: home}, err)
}

// ownerTools lets the model read and propose configuration, and give commands as the owner.
func (b *bot) ownerTools(turn jobs.OwnerTurn) []jobs.Tool {
	return append(b.editor.Tools(turn), jobs.Tool{Name: "command", Outside: true, Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
		var a struct{ Line string }
		if err := json.Unmarshal(arguments, &a); err != nil {
			return "", err
		}
		caller := b.caller(turn.Owner)
		caller.Turn = &turn
		answer, err := caller.Line(ctx, a.Line)
		return console.Plain(answer.View), err
	}})
}
