// Package console is the terminal front end: it renders views, prints posts,
// and turns typed lines into messages, commands and clicks.
package console

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/post"
)

// Console stands in for Slack, with one person at a terminal. It is safe for concurrent use.
type Console struct {
	in  io.Reader
	pen pen
	now func() time.Time

	mu     sync.Mutex
	out    io.Writer
	micros int64         // the latest timestamp
	open   []post.Button // Approve and Reject buttons not yet settled, oldest first
}

var _ post.Messenger = (*Console)(nil)

// New returns a console that reads lines from in and prints to out.
func New(in io.Reader, out io.Writer, colour bool) *Console {
	return &Console{in: in, out: out, pen: pen{colour}, now: time.Now}
}

// Split returns markdown as one part, or no part if it is blank.
func (*Console) Split(markdown string) []string {
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	return []string{markdown}
}

// Resolve gives a user's DM as "D" and the user's id. Any other target is its own channel.
func (*Console) Resolve(_ context.Context, target string) (string, error) {
	if user, ok := strings.CutPrefix(target, "user:"); ok {
		return direct(user), nil
	}
	if target == post.Owner || strings.HasPrefix(target, "U") || strings.HasPrefix(target, "W") {
		return direct(target), nil
	}
	return strings.TrimPrefix(target, "channel:"), nil
}

func direct(user string) string { return "D" + user }

// Send prints m under a line that gives the time, the job and the target.
func (c *Console) Send(_ context.Context, m post.Message) (string, error) {
	lines := append([]string{c.caption(m)}, c.pen.lines(normal, "  ", m.Text)...)
	lines = append(lines, c.offer(m.Buttons)...)
	if err := c.print(strings.Join(lines, "\n") + "\n"); err != nil {
		return "", &fault.Error{Cause: "cannot write to the terminal", Passing: true, Err: err}
	}
	return c.timestamp(), nil
}

// Find finds nothing: a terminal's past cannot be read.
func (*Console) Find(context.Context, post.Message, time.Time) (string, error) { return "", nil }

// Working says that an answer is on its way. The answer itself shows that the work is done.
func (c *Console) Working(_ context.Context, _, _ string) (done func()) {
	c.show(view.View{view.Note("thinking…")})
	return func() {}
}

func (c *Console) caption(m post.Message) string {
	from, to := m.Job, m.Channel
	if from == "" {
		from = "vigil"
	}
	if strings.HasPrefix(to, "D") {
		to = "you"
	}
	if m.Thread != "" {
		to += " (in a thread)"
	}
	to = strings.Join(append([]string{to}, m.Mention...), " ")
	return c.pen.paint(dim, c.now().Format(time.TimeOnly)) + " " + c.pen.paint(bold, oneLine(from)) + " → " + c.pen.paint(cyan, oneLine(to))
}

// offer opens the requests among buttons, and returns a line that says what to type for each button.
func (c *Console) offer(buttons []post.Button) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var hints []string
	for _, b := range buttons {
		hints = append(hints, fmt.Sprintf("/%s %s", b.Action, b.Value))
		if decides(b.Action) && !slices.Contains(c.open, b) {
			c.open = append(c.open, b)
		}
	}
	return c.pen.lines(yellow, "  ", strings.Join(hints, "   "))
}

func decides(action post.Action) bool { return action == post.Approve || action == post.Reject }

// latest returns the newest open button that does action.
func (c *Console) latest(action post.Action) (post.Button, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range slices.Backward(c.open) {
		if b.Action == action {
			return b, true
		}
	}
	return post.Button{}, false
}

func (c *Console) settle(request string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(b post.Button) bool { return b.Value == request })
}

// timestamp returns the time in Slack's form, later than any that it returned before.
func (c *Console) timestamp() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.micros = max(c.micros+1, c.now().UnixMicro())
	return fmt.Sprintf("%d.%06d", c.micros/1e6, c.micros%1e6)
}

func (c *Console) show(v view.View) {
	if text := c.pen.view(v); text != "" {
		_ = c.print(text) // there is nowhere left to report a failure
	}
}

// print writes text and a blank line in one piece.
func (c *Console) print(text string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := io.WriteString(c.out, text+"\n")
	return err
}
