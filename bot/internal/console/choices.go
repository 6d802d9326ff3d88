package console

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// maxOffered is how many buttons are remembered. An older one works when it is typed in full.
const maxOffered = 1000

func choicesOf(m post.Part) []post.Button { return slices.Concat(m.Buttons, m.Menu) }

// hints says what to type for each button.
func hints(buttons []post.Button) string {
	var all []string
	for _, b := range buttons {
		all = append(all, strings.TrimSpace("/"+string(b.Action)+" "+b.Value))
	}
	return strings.Join(all, "   ")
}

// onlyButton reports whether an action has no command of the same name.
func onlyButton(action post.Action) bool {
	return view.Decides(action) || action.StartsJob() ||
		slices.Contains([]post.Action{post.Snooze, post.Fewer, post.Secret, post.Done, post.Later}, action)
}

// differsFromCommand reports whether an action's button carries a post, where the command of its name takes a job.
func differsFromCommand(action post.Action) bool {
	return action == post.Ack || action == post.Mute || action == post.Replay
}

// without returns the buttons that are not among others.
func without(buttons, others []post.Button) []post.Button {
	return slices.DeleteFunc(slices.Clone(buttons), func(b post.Button) bool { return slices.Contains(others, b) })
}

// offer remembers the buttons that no command stands in for.
func (c *Console) offer(buttons []post.Button) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offered = without(c.offered, buttons)
	for _, b := range buttons {
		if onlyButton(b.Action) || differsFromCommand(b.Action) {
			c.offered = append(c.offered, b)
		}
	}
	c.offered = c.offered[max(0, len(c.offered)-maxOffered):]
}

// latest returns the newest button on offer that does action and, unless value is "", carries it.
func (c *Console) latest(action post.Action, value string) (post.Button, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range slices.Backward(c.offered) {
		if b.Action == action && (value == "" || b.Value == value) {
			return b, true
		}
	}
	return post.Button{}, false
}

// withdraw forgets a button, and the other answer to the same request.
func (c *Console) withdraw(button post.Button) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offered = slices.DeleteFunc(c.offered, func(b post.Button) bool {
		return b.Value == button.Value && view.Settles(button.Action, b.Action)
	})
}
