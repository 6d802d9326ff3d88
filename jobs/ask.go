package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// askPatience is how long a turn waits for consent to a call.
const askPatience = 10 * time.Minute

// asks are the calls that wait for an owner's click, by their buttons' value. They end with the process, as their turns do.
type asks struct {
	mu   sync.Mutex
	open map[string]*ask
}

type ask struct {
	turn store.Turn
	// answer takes nil for consent, or the reason why there is none.
	answer chan error
}

// ask shows the owner a call, and waits for their consent.
func (c *chat) ask(ctx context.Context, tool, arguments string) error {
	value, a := "call-"+strings.ToLower(rand.Text()[:10]), &ask{turn: c.turn, answer: make(chan error, 1)}
	c.asks.mu.Lock()
	if c.asks.open == nil {
		c.asks.open = map[string]*ask{}
	}
	c.asks.open[value] = a
	c.asks.mu.Unlock()
	defer c.asks.close(func(v string, _ *ask) bool { return v == value }, nil)

	text := c.snapshot.Env.Hide(fmt.Sprintf("May I run this with %s?\n%s", tool, post.Code("", arguments)))
	buttons := []post.Button{{Action: post.Approve, Label: "Approve", Value: value}, {Action: post.Reject, Label: "Reject", Value: value}}
	if err := c.Change(ctx, func(w *store.Tx) { c.reply(w, text, buttons...) }); err != nil {
		return err
	}
	select {
	case err := <-a.answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(askPatience):
		return errors.New("not run: the owner did not answer")
	}
}

// close gives the answer to the open calls that match, and reports whether there was one.
func (a *asks) close(match func(value string, open *ask) bool, answer error) (found bool) {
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

// withdraw ends the wait of a session's turn, since a later message is held up behind it.
func (a *asks) withdraw(session store.Session, ts string) {
	a.close(func(_ string, open *ask) bool { return open.turn.Session == session && open.turn.TS != ts },
		errors.New("not run: the owner wrote again and did not click Approve"))
}

// Decide answers a call that waits for this user's consent, and reports whether there was one.
func (e *Engine) Decide(user string, button post.Button) bool {
	var answer error
	if button.Action != post.Approve {
		answer = errors.New("not run: the owner rejected it")
	}
	s := e.server.Load()
	return s != nil && s.asks.close(func(value string, open *ask) bool { return value == button.Value && open.turn.Speaker == user }, answer)
}
