package command

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// Home is the Home tab: the jobs with their buttons, and the week's usage.
func (c Caller) Home(ctx context.Context) (view.View, error) {
	infos, err := c.describeAll(ctx)
	if err != nil {
		return nil, err
	}
	home := view.View{view.Heading(view.Count(len(infos), "job"))}
	for _, info := range byUrgency(infos) {
		entry := info.entry(c.Now())
		button := func(action post.Action, label string) {
			entry.Buttons = append(entry.Buttons, post.Button{Action: action, Label: label, Value: info.ID})
		}
		if c.isOwner() && info.State != broken {
			button(post.Run, "Run")
			switch info.State {
			case paused:
				button(post.Resume, "Resume")
			case active:
				button(post.Pause, "Pause")
			}
		}
		button(post.Why, "Why")
		home = append(home, entry)
	}
	week, err := c.usageOver(ctx, 7)
	return append(home, week.bars()...), err
}
