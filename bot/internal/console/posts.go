package console

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// maxPrinted is how many posts are remembered. An update of an older one is printed whole.
const maxPrinted = 100

// printed is a post as it now stands.
type printed struct {
	ts      string
	message post.Part
}

// Send prints m under a line that gives the time, the job and the target.
func (c *Console) Send(_ context.Context, m post.Part) (string, error) {
	c.offer(choicesOf(m))
	if err := c.printPost(c.caption(m), c.body(m)); err != nil {
		return "", err
	}
	ts := c.timestamp()
	c.remember(ts, m)
	return ts, nil
}

// Update prints what has changed in a post, under the first line of its text. If nothing has, it prints nothing.
func (c *Console) Update(_ context.Context, ts string, m post.Part) error {
	m.Mention = nil
	before := c.recall(ts)
	changed := post.Part{Text: m.Text, Buttons: without(choicesOf(m), choicesOf(before))}
	if m.Footer != before.Footer {
		changed.Footer = m.Footer
	}
	sameChart := reflect.DeepEqual(m.Chart, before.Chart)
	if !sameChart {
		changed.Chart = m.Chart
	}
	gone := without(choicesOf(before), choicesOf(m))
	if m.Text == before.Text {
		if sameChart && m.Footer == before.Footer && len(changed.Buttons)+len(gone) == 0 {
			return nil
		}
		changed.Text, _, _ = strings.Cut(m.Text, "\n")
	}
	lines := c.body(changed)
	if len(gone) > 0 {
		lines = append(lines, c.pen.lines(dim, "  ", c.words(message.New("console.withdrawn", "choices", hints(gone))))...)
	}
	for _, button := range gone {
		c.withdraw(button)
	}
	c.offer(changed.Buttons)
	if err := c.printPost(c.caption(m)+" "+c.pen.paint(dim, c.words(message.New("console.updated"))), lines); err != nil {
		return err
	}
	c.remember(ts, m)
	return nil
}

func (c *Console) caption(m post.Part) string {
	from, to := cmp.Or(m.Job, "vigil"), m.Channel
	if strings.HasPrefix(to, "D") {
		to = c.words(message.New("console.you"))
	}
	if m.Thread != "" {
		to = c.words(message.New("console.inThread", "to", to))
	}
	to = strings.Join(append([]string{to}, m.Mention...), " ")
	return c.pen.paint(dim, c.now().Format(time.TimeOnly)) + " " + c.pen.paint(bold, oneLine(from)) + " → " + c.pen.paint(cyan, oneLine(to))
}

func (c *Console) body(m post.Part) []string {
	lines := c.pen.lines(normal, "  ", post.StripEscapes(m.Text))
	if m.Chart != nil {
		for _, line := range c.pen.chart(view.Chart(*m.Chart)) {
			lines = append(lines, "  "+line)
		}
	}
	if m.Footer != m.Job { // The caption names the job already.
		lines = append(lines, c.pen.lines(dim, "  ", m.Footer)...)
	}
	return slices.Concat(lines, c.pen.lines(yellow, "  ", hints(m.Buttons)), c.pen.lines(dim, "  ", hints(m.Menu)))
}

func (c *Console) printPost(caption string, lines []string) error {
	if err := c.print(strings.Join(append([]string{caption}, lines...), "\n") + "\n"); err != nil {
		return fault.Error{Retryable: true, Err: err}.Saying(message.New("console.cannotWrite"))
	}
	return nil
}

func (c *Console) remember(ts string, m post.Part) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.printed = append(c.printed, printed{ts, m})
	c.printed = c.printed[max(0, len(c.printed)-maxPrinted):]
}

// recall returns an empty message for a post that is not remembered.
func (c *Console) recall(ts string) post.Part {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range slices.Backward(c.printed) {
		if p.ts == ts {
			return p.message
		}
	}
	return post.Part{}
}
