// Package app is the running bot: who may speak, which session they speak in,
// and the front ends, the engine and the HTTP server wired together.
package app

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// longestHold is the longest that a new message waits for those that were missed before it.
const longestHold = 10 * time.Second

// bot answers people, whichever front end they come through.
type bot struct {
	engine  *jobs.Engine
	editor  *edit.Editor
	pairing pairing
	build   command.Build
	// profile asks Slack about a person.
	profile func(ctx context.Context, user string) (slack.Profile, error)
	// nameOf returns what others call a person.
	nameOf func(ctx context.Context, user string) string

	// behind has a value while messages may have been missed, and no fetch has begun since.
	behind chan struct{}
	// holding says that new turns wait for missed ones. Its lock sees that no turn is held after the rest were released.
	holding   bool
	holdingMu sync.RWMutex
}

var (
	_ view.Handler  = (*bot)(nil)
	_ view.Follower = (*bot)(nil)
)

func (b *bot) caller(user string) command.Caller {
	return command.Caller{Engine: b.engine, Editor: b.editor, User: user, NameOf: b.nameOf, Build: b.build, SlackConfig: SlackConfig}
}

func (b *bot) admits(user string) bool { return b.engine.Snapshot().Settings.Admits(user) }

// Hear stores a message that is meant for the bot, from someone who may speak.
func (b *bot) Hear(ctx context.Context, m view.Incoming) error {
	err := b.hear(ctx, m)
	if store.Failed(err) {
		// Slack gives up on the message within minutes, so it must be fetched.
		b.requestCatchUp()
	}
	return err
}

func (b *bot) hear(ctx context.Context, m view.Incoming) error {
	if !b.admits(m.User) {
		return b.pair(ctx, m)
	}
	turn, meant, err := b.turnOf(ctx, m)
	if err != nil || !meant {
		return err
	}
	b.holdingMu.RLock()
	defer b.holdingMu.RUnlock()
	if b.holding {
		turn.Due = b.engine.Now().Add(longestHold)
	}
	return b.engine.Conversations().Hear(ctx, turn)
}

// turnOf gives a DM its user's main session, and a thread a session of its own. In a channel
// the bot listens when it is named and, unless someone else is, under its own posts and in threads where it has spoken.
func (b *bot) turnOf(ctx context.Context, m view.Incoming) (turn store.Turn, meant bool, err error) {
	turn = store.Turn{Session: store.MainSession(m.User), Speaker: m.User, Direct: m.Direct, Channel: m.Channel, TS: m.TS, Thread: m.Thread, Text: m.Text}
	if m.Quoted != "" || len(m.Files) > 0 {
		turn.Attached = &store.Attached{Quoted: m.Quoted, Files: m.Files}
	}
	if !m.Direct && m.Thread == "" {
		turn.Thread = m.TS
	}
	if turn.Thread != "" {
		turn.Session = store.ThreadSession(m.Channel, turn.Thread)
	}
	if m.Direct || m.Mentioned || m.NamesOthers || m.Thread == "" {
		return turn, m.Direct || m.Mentioned, nil
	}
	meant, err = b.engine.Conversations().TakesPart(ctx, m.Channel, m.Thread)
	return turn, meant, err
}

// Followed returns the channels whose messages start jobs.
func (b *bot) Followed() []string { return b.engine.Followed() }

// Overhear starts the jobs that follow a channel, whoever wrote the message.
func (b *bot) Overhear(ctx context.Context, target string, said post.Said) error {
	return b.engine.Overhear(ctx, target, said)
}

// Command answers a slash command.
func (b *bot) Command(ctx context.Context, user, line string) view.View {
	if !b.admits(user) {
		return b.notAdmitted()
	}
	answer, err := b.caller(user).Line(ctx, line)
	return b.shown(answer.View, err)
}

// shown is the door through which every view goes to a person: it redacts secrets, and shows an error in place of the view.
func (b *bot) shown(v view.View, err error) view.View {
	snapshot := b.engine.Snapshot()
	if err != nil {
		v = view.Failure(err, snapshot.Language())
	}
	return v.Map(post.StripEscapes).Map(snapshot.Env.Redact)
}

func (b *bot) text(m message.Message) view.View {
	return view.View{view.Text(b.engine.Snapshot().Say(m))}
}

// notAdmitted answers someone who may not speak to the bot.
func (b *bot) notAdmitted() view.View {
	if !b.paired() {
		return b.text(message.New("pairing.whereIsTheCode"))
	}
	return b.text(message.New("pairing.private"))
}

// Home gives the Home tab.
func (b *bot) Home(ctx context.Context, user string) view.View {
	if !b.admits(user) {
		return b.notAdmitted()
	}
	return b.shown(b.caller(user).Home(ctx))
}

// ownerTools lets the model read and propose configuration, and give commands as the owner.
func (b *bot) ownerTools(turn jobs.OwnerTurn) []jobs.Tool {
	return append(b.editor.Tools(turn), b.commandTool(turn, ""))
}

// threadTools lets the model steer the job under whose post an owner speaks, and do nothing else.
func (b *bot) threadTools(turn jobs.OwnerTurn, job string) []jobs.Tool {
	return []jobs.Tool{b.commandTool(turn, job)}
}

func (b *bot) commandTool(turn jobs.OwnerTurn, steered string) jobs.Tool {
	caller := b.caller(turn.Owner)
	caller.Turn = &turn
	caller.Steers = steered
	return jobs.Tool{Name: "command", Outside: true, Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
		var a struct{ Line string }
		if err := json.Unmarshal(arguments, &a); err != nil {
			return "", err
		}
		answer, err := caller.Line(ctx, a.Line)
		return console.Plain(b.shown(answer.View, nil)), err
	}}
}
