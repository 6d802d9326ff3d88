package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// askTimeout is how long a turn waits for consent to a call.
const askTimeout = 10 * time.Minute

// Asks are the calls that wait for an owner's click, by their buttons' value. They end with the process, as their turns do.
type Asks struct {
	mu   sync.Mutex
	open map[string]*ask
}

type ask struct {
	turn store.Turn
	// answer takes nil for consent, or the reason why there is none.
	answer chan error
}

// ask shows the owner a call, and waits for their consent.
func (t *turn) ask(ctx context.Context, tool, arguments string) error {
	value := "call-" + strings.ToLower(rand.Text()[:10])
	answer := t.Asks.add(value, t.Turn)
	defer t.Asks.close(func(open string, _ *ask) bool { return open == value }, nil)

	question := t.snapshot.Say(message.New("chat.ask", "tool", tool, "arguments", post.Code("", arguments)))
	approve := post.Button{Action: post.Approve, Label: t.snapshot.Say(message.New("chat.approve")), Value: value}
	reject := post.Button{Action: post.Reject, Label: t.snapshot.Say(message.New("chat.reject")), Value: value}
	if err := t.Writer.Try(ctx, func(w *store.Tx) { t.post(w, question, approve, reject) }); err != nil {
		return err
	}
	t.Wake()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(askTimeout):
		return errors.New("not run: the owner did not answer")
	}
}

func (a *Asks) add(value string, turn store.Turn) <-chan error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open == nil {
		a.open = map[string]*ask{}
	}
	a.open[value] = &ask{turn: turn, answer: make(chan error, 1)}
	return a.open[value].answer
}

// close gives the answer to the open calls that match, and reports whether there was one.
func (a *Asks) close(match func(value string, open *ask) bool, answer error) (found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for value, open := range a.open {
		if match(value, open) {
			open.answer <- answer
			delete(a.open, value)
			found = true
		}
	}
	return found
}

// Withdraw ends the wait of an earlier turn in this one's session, since this one is held up behind it.
func (a *Asks) Withdraw(later store.Turn) {
	a.close(func(_ string, open *ask) bool { return open.turn.Session == later.Session && open.turn.TS != later.TS },
		errors.New("not run: the owner wrote again and did not click Approve"))
}

// Decide answers a call that waits for this user's consent, and reports whether there was one.
func (a *Asks) Decide(user string, button post.Button) bool {
	var answer error
	if button.Action != post.Approve {
		answer = errors.New("not run: the owner rejected it")
	}
	return a.close(func(value string, open *ask) bool { return value == button.Value && open.turn.Speaker == user }, answer)
}
