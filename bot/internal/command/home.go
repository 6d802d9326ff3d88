package command

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// Home is the Home tab: the open alerts, the jobs with their buttons, and the week's usage.
func (c Caller) Home(ctx context.Context) (view.View, error) {
	infos, err := c.describeAll(ctx)
	if err != nil {
		return nil, err
	}
	home, err := c.openAlerts(ctx)
	if err != nil {
		return nil, err
	}
	coming, err := c.comingUp(ctx)
	if err != nil {
		return nil, err
	}
	home = append(append(home, coming...), c.jobsHeading(len(infos)))
	for _, info := range byUrgency(infos) {
		entry := c.jobEntry(info)
		button := func(action post.Action, label message.Message) {
			entry.Buttons = append(entry.Buttons, post.Button{Action: action, Label: c.say(label), Value: info.ID})
		}
		if c.isOwner() && info.State != broken {
			button(post.Run, message.New("list.run"))
			switch info.State {
			case paused:
				button(post.Resume, message.New("list.resume"))
			case active:
				button(post.Pause, message.New("list.pause"))
			}
		}
		button(post.Why, message.New("list.why"))
		home = append(home, entry)
	}
	week, err := c.usageOver(ctx, 7)
	return append(home, c.usageBars(week)...), err
}
