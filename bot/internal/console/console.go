// Package console is the terminal front end: it renders views, prints posts,
// and turns typed lines into messages, commands and clicks.
package console

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// Console stands in for Slack, with one person at a terminal. It is safe for concurrent use.
type Console struct {
	// Language gives the language of the console's own words, each time that it has some.
	// Set it before the console is used. Without it they are English.
	Language func() message.Language

	in  io.Reader
	pen pen
	now func() time.Time

	mu      sync.Mutex
	out     io.Writer
	micros  int64         // the latest timestamp
	offered []post.Button // oldest first
	printed []printed     // oldest first
}

var (
	_ post.Messenger = (*Console)(nil)
	_ post.Updater   = (*Console)(nil)
)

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

// Find finds nothing: a terminal's past cannot be read.
func (*Console) Find(context.Context, post.Part, time.Time) (string, error) { return "", nil }

// Working says that an answer is on its way. The answer itself shows that the work is done.
func (c *Console) Working(_ context.Context, _, _ string) (done func()) {
	c.show(view.View{view.Note(c.words(message.New("console.thinking")))})
	return func() {}
}

func (c *Console) words(m message.Message) string {
	if c.Language == nil {
		return m.String()
	}
	return m.In(c.Language())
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
