package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// bot answers with what it was given. The command "wait" lasts until a message is heard.
type bot struct{ heard chan view.Incoming }

func (b bot) Hear(_ context.Context, m view.Incoming) error {
	if m.Text == "fail" {
		return errors.New("the disk is full")
	}
	b.heard <- m
	return nil
}

func (b bot) Command(ctx context.Context, user, line string) view.View {
	if line == "wait" {
		select {
		case m := <-b.heard:
			line = "heard " + m.Text
		case <-ctx.Done():
			line = "cancelled"
		}
	}
	return view.View{view.Text(user + ": " + line)}
}

func (bot) KeepSecrets(_ context.Context, user string, opener post.Button, secrets view.Secrets) view.View {
	return view.View{view.Text(fmt.Sprint(user, " set ", secrets, " for ", opener.Value, ", of length ", len(secrets["A"])))}
}

func (bot) Click(_ context.Context, user string, b post.Button) view.Clicked {
	if b.Action == post.Secret {
		return view.Clicked{Secrets: []string{"A", "B"}}
	}
	return view.Clicked{Settled: fmt.Sprint(user, " chose ", b.Action, " ", b.Value)}
}

func (bot) Home(context.Context, string) view.View { return nil }

type terminal struct {
	*Console
	t      *testing.T
	screen *strings.Builder
	bot    bot
}

func newTerminal(t *testing.T) terminal {
	screen := &strings.Builder{}
	c := New(nil, screen, false)
	c.now = func() time.Time { return time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC) }
	return terminal{c, t, screen, bot{make(chan view.Incoming, 10)}}
}

// enter types input, and returns what is printed for it.
func (term terminal) enter(input string) string {
	term.screen.Reset()
	term.in = strings.NewReader(input)
	equal(term.t, term.Listen(term.t.Context(), "U1", term.bot), nil)
	return strings.TrimSpace(term.screen.String())
}

func (term terminal) ask(request string) string {
	ts, err := term.Send(term.t.Context(), post.Part{Channel: "DU1", Text: "May I?", Buttons: []post.Button{
		{Action: post.Approve, Value: request}, {Action: post.Reject, Value: request},
	}})
	equal(term.t, err, nil)
	return ts
}

func TestSend(t *testing.T) {
	term := newTerminal(t)
	first, err := term.Send(t.Context(), post.Part{Job: "news", Channel: "#markets", Mention: []string{"@here"}, Text: "Up\n\x1b[31mred\x1b[0m"})
	equal(t, err, nil)
	equal(t, []string{first, term.ask("7")}, []string{"1799139600.000000", "1799139600.000001"})
	equal(t, term.screen.String(), `09:00:00 news → #markets @here
  Up
  red

09:00:00 vigil → you
  May I?
  /approve 7   /reject 7

`)
}

func TestResolve(t *testing.T) {
	for target, want := range map[string]string{"U1": "DU1", "user:me": "Dme", post.Owner: "Downer", "#markets": "#markets", "channel:C1": "C1", "DU1": "DU1"} {
		got, err := newTerminal(t).Resolve(t.Context(), target)
		equal(t, err, nil)
		equal(t, got, want)
	}
}

func TestLines(t *testing.T) {
	for input, want := range map[string]string{
		"/list":              "U1: list",
		"/vigil  why news\n": "U1: why news",
		"/reject 3":          "U1 chose reject 3",
		"/approve":           "No request is open. To answer an earlier one, name it as it was shown: /approve edit-…",
		"/wait\nhello":       "U1: heard hello",
		"/wait\n/quit\n/x":   "U1: cancelled",
		"fail":               "✗ That message was not stored: send it again\n  the disk is full",
	} {
		equal(t, newTerminal(t).enter(input), want)
	}
}

func TestAWordClicksOnlyWhileARequestIsOpen(t *testing.T) {
	term := newTerminal(t)
	term.ask("7")
	term.ask("8")
	equal(t, term.enter("Approve"), "U1 chose approve 8")
	equal(t, term.enter("/reject"), "U1 chose reject 7")
	equal(t, term.enter("\n approve \r\n"), "")
	equal(t, <-term.bot.heard, view.Incoming{User: "U1", Channel: "DU1", TS: "1799139600.000002", Text: "approve", Direct: true})
}

func TestListenEndsWithItsContext(t *testing.T) {
	in, keyboard := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, New(in, io.Discard, false).Listen(ctx, "U1", bot{}), nil)
	equal(t, keyboard.Close(), nil)
}

func TestAnOverlongLineIsRefused(t *testing.T) {
	err := New(strings.NewReader(strings.Repeat("a", maxLine+1)), io.Discard, false).Listen(t.Context(), "U1", bot{})
	if err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestAPostIsOnePartUnlessBlank(t *testing.T) {
	term, long := newTerminal(t), strings.Repeat("a line\n\n", 10000)
	if parts := term.Split(long); len(parts) != 1 || parts[0] != long {
		t.Errorf("a long post came in %d parts", len(parts))
	}
	if parts := term.Split(" \n"); len(parts) != 0 {
		t.Errorf("a blank post came as %q", parts)
	}
}

func TestWorkingIsShown(t *testing.T) {
	term := newTerminal(t)
	term.Working(t.Context(), "D1", "1.5")()
	if got := term.screen.String(); got != "thinking…\n\n" {
		t.Errorf("got %q", got)
	}
}
