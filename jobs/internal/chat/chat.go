// Package chat is one turn of a person's conversation: from their stored message,
// through the model and its tools, to the reply in the outbox.
package chat

import (
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// callTimeout bounds each call of the model.
	callTimeout = 5 * time.Minute
	// secondTry is how long a person is kept waiting for one more try after a fault that may pass.
	secondTry = 2 * time.Second
)

// Desk answers people's messages. It is safe for concurrent use, but a session's turns must not overlap.
type Desk struct {
	runner.Services
	Writer   *store.Writer
	Snapshot func() *workspace.Snapshot
	// Wake has the server look for what a turn has added before its end.
	Wake func()
	Host Host

	// Decided is to be sent when an approval has been decided or withdrawn.
	Decided limit.Signal
}

// Host is what the program around the engine adds to a turn. Any of it may be nil.
type Host struct {
	// Working shows that a message is being answered, until done is called.
	Working func(ctx context.Context, channel, ts string) (done func())
	// Download fetches a file that a person sent, and fails on one of more than limit bytes.
	Download func(ctx context.Context, file store.File, limit int64) ([]byte, error)
	// Tools gives the tools for an owner's DM or, with a job, for the thread of that job's post in a channel.
	Tools func(turn store.Turn, toolset *tool.Toolset, job string) []agent.Tool
}

// turn is one person's turn in progress.
type turn struct {
	*Desk
	store.Turn
	snapshot *workspace.Snapshot
	received
}

// reply is what a turn has come to.
type reply struct {
	// text is empty if the model has chosen to stay silent.
	text string
	err  error
	// staged is what the tools want stored.
	staged tool.Staged
	shown  shown
}

// Answer is a turn from start to end. The person gets a reply, if only to say what went wrong.
// It returns the session that has grown, if one has. With an error, the turn still waits.
func (d *Desk) Answer(ctx context.Context, id int64) (store.Session, error) {
	t, err := d.begin(ctx, id)
	if err != nil || !t.Waiting {
		return "", err
	}
	if d.Host.Working != nil && !t.Unprompted() {
		defer d.Host.Working(ctx, t.Channel, t.TS)()
	}
	answer := t.think(ctx)
	if answer.err != nil && ctx.Err() != nil {
		return "", nil // The server is ending, and the next one resumes the turn.
	}
	if store.Failed(answer.err) && !t.Effects {
		return "", answer.err
	}
	return t.Session, d.Writer.Persist(ctx, func(w *store.Tx) { t.commit(w, answer) })
}

// begin counts a start of the turn, which at its first takes up the messages behind it. It ends that of someone who is no longer admitted.
func (d *Desk) begin(ctx context.Context, id int64) (*turn, error) {
	t := &turn{Desk: d, snapshot: d.Snapshot()}
	return t, d.Writer.Try(ctx, func(w *store.Tx) {
		t.Turn, _ = w.Turn(id)
		if t.Waiting {
			w.WithdrawCalls(t.Session, t.Now()) // An earlier start may have left one open.
			if t.Starts++; t.Starts == 1 {
				t.gather(w)
			}
			t.Waiting = t.snapshot.Settings.Admits(t.Speaker)
			w.SaveTurn(t.Turn)
		}
	})
}

func (t *turn) think(ctx context.Context) reply {
	if t.Effects || t.Starts > store.MaxStarts {
		return reply{err: fault.New(message.New("chat.stopped"), message.New("chat.stoppedCure"))}
	}
	settings := t.snapshot.Settings
	account := &meter.Account{Meter: t.Meter, Snapshot: t.snapshot, Models: settings.ChatModels, Kind: record.ChatWork, Exempt: settings.IsOwner(t.Speaker)}
	if err := t.receive(ctx, account); err != nil || t.unheard() {
		return reply{err: err}
	}
	p, err := t.prepare(ctx, account)
	if err != nil {
		return reply{err: err}
	}
	answer, err := p.Run(ctx, patient(account.Complete))
	if !t.Direct { // Among several people, not every message wants an answer.
		text, silent := agent.Silence(answer.Text)
		answer.Text = text
		if silent {
			answer.Text = ""
		}
	}
	return reply{text: answer.Text, err: err, staged: p.toolset.Staged, shown: p.shown}
}

// patient gives each call a deadline, and a second try if the first met a fault that may pass.
func patient(model agent.Model) agent.Model {
	return func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		first, err := model(ctx, request)
		failure, classified := errors.AsType[*fault.Error](err)
		if !classified || !failure.Retryable || failure.RetryAfter > 5*secondTry {
			return first, err
		}
		select {
		case <-ctx.Done():
			return first, err
		case <-time.After(max(secondTry, failure.RetryAfter)):
			return model(ctx, request)
		}
	}
}

// commit stores the exchange, what the tools have staged, and the reply. Of a failed turn only the person's words stay.
func (t *turn) commit(w *store.Tx, answer reply) {
	if stored, _ := w.Turn(t.ID); !stored.Waiting {
		return
	}
	now, done := t.Now(), t.Turn
	done.Waiting = false
	w.SaveTurn(done)
	w.AddMessage(store.ChatMessage{Session: t.Session, Owner: t.owner(), Role: store.User, At: now, Text: t.spoken()})
	if len(t.notices) > 0 {
		notices := t.snapshot.Say(message.Lines(t.notices...))
		t.post(w, notices)
		if t.unheard() { // The next message may well be about the cure.
			w.AddMessage(store.ChatMessage{Session: t.Session, Role: store.Assistant, At: now, Text: notices})
		}
	}
	if answer.err != nil {
		t.Log.Warn("a message could not be answered", "error", answer.err)
		outbox.TellOfBudget(w, t.snapshot, answer.err, t.snapshot.Settings.FirstOwner(), message.New("notice.memberUnanswered"), now)
		t.post(w, t.withReceipts(t.snapshot.Say(message.New("chat.unanswered", "error", answer.err)), nil), outbox.SecretButtons(t.snapshot, answer.err)...)
		return
	}
	for _, note := range answer.staged.Notes {
		w.AddNote(note)
	}
	for _, id := range answer.staged.Resolved {
		w.DeleteNote(t.owner(), id)
	}
	if answer.shown.lastPost != 0 {
		w.MarkKnown(t.Channel, answer.shown.lastPost)
	}
	if answer.shown.languageOffer {
		w.Mark(t.languageOffer(), now, store.Forever())
	}
	if answer.text != "" {
		w.AddMessage(store.ChatMessage{Session: t.Session, Owner: t.owner(), Role: store.Assistant, At: now, Text: answer.text})
		t.post(w, t.withReceipts(answer.text, answer.staged.Notes))
	}
}

// post adds a message where the person wrote.
func (t *turn) post(w *store.Tx, text string, buttons ...post.Button) {
	outbox.Answer(w, t.Turn, text, t.Now(), buttons...)
}

// markEffects stores that the turn is about to do what must not happen twice, so that a crash does not start it again.
func (t *turn) markEffects(ctx context.Context) error {
	if t.Effects {
		return nil
	}
	marked := t.Turn
	marked.Effects = true
	err := t.Writer.Persist(ctx, func(w *store.Tx) { w.SaveTurn(marked) })
	t.Effects = err == nil
	return err
}

// owner is whose memory, notes and tools the turn has: nobody's, outside an owner's DM.
func (t *turn) owner() string {
	if t.Direct && t.snapshot.Settings.IsOwner(t.Speaker) {
		return t.Speaker
	}
	return ""
}
