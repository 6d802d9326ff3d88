package app

import (
	"context"
	"strings"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// clickHandler answers a click by someone who may speak to the bot. It checks for itself whether they must be an owner.
type clickHandler func(ctx context.Context, user string, button post.Button) (view.Clicked, error)

// clickHandlers registers what each action does.
func (b *bot) clickHandlers() map[post.Action]clickHandler {
	return map[post.Action]clickHandler{
		post.Approve: b.decide,
		post.Reject:  b.decide,
		post.Replay:  b.payReplay,
		post.Run:     b.onJob("run"),
		post.Pause:   b.onJob("pause"),
		post.Resume:  b.onJob("resume"),
		post.Why:     b.onJob("why"),
		post.Secret:  b.askSecrets,
		post.Snooze:  b.snooze,
		post.Ack:     b.acknowledge,
		post.Fewer:   b.fewer,
		post.Mute:    b.mute,
		post.Done:    b.settleReminder,
		post.Later:   b.settleReminder,
	}
}

// Click answers a button.
func (b *bot) Click(ctx context.Context, user string, button post.Button) view.Clicked {
	if !b.admits(user) {
		return view.Clicked{Answer: b.notAdmitted()}
	}
	handle, known := b.clickHandlers()[button.Action]
	if button.Action.StartsJob() {
		handle, known = b.press, true
	}
	if !known {
		return view.Clicked{Answer: b.text(message.New("click.unknown"))}
	}
	clicked, err := handle(ctx, user, button)
	if err != nil {
		return view.Clicked{Answer: b.shown(nil, err)}
	}
	clicked.Answer = b.shown(clicked.Answer, nil)
	clicked.Settled = b.engine.Snapshot().Env.Redact(clicked.Settled)
	return clicked
}

// onJob returns a handler that gives a command, with the job that the button carries.
func (b *bot) onJob(name string) clickHandler {
	return func(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
		answer, err := b.caller(user).Words(ctx, name, "--", button.Value)
		return view.Clicked{Answer: answer.View}, err
	}
}

func (b *bot) snooze(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	length, job, _ := strings.Cut(button.Value, " ")
	answer, err := b.caller(user).Words(ctx, "pause", "--", job, length)
	return view.Clicked{Answer: answer.View}, err
}

// acknowledge takes an alert. Like fewer it settles nothing, since the outbox updates the post.
func (b *bot) acknowledge(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	alerts, err := b.engine.Acknowledge(ctx, b.nameOf(ctx, user), jobs.AlertsOfPost(button.Value))
	var before store.Alert
	for _, a := range alerts {
		if before.State != store.AlertFiring {
			before = a
		}
	}
	return view.Clicked{Answer: b.text(command.Taken(before, message.Quote(before.Job)))}, err
}

func (b *bot) fewer(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	job, err := b.engine.Buttons().MarkUnwanted(ctx, user, button.Value)
	return view.Clicked{Answer: b.text(message.New("click.fewer", "job", job))}, err
}

func (b *bot) mute(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	length, token, _ := strings.Cut(button.Value, " ")
	answer, err := b.caller(user).MutePost(ctx, token, length)
	return view.Clicked{Answer: answer}, err
}

// settleReminder answers nothing, since the reminder's own post shows what has become of it.
func (b *bot) settleReminder(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	return view.Clicked{}, b.engine.Buttons().SettleReminder(ctx, user, button.Value, button.Action == post.Later)
}

func (b *bot) press(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	name, _ := button.Action.JobName()
	job, err := b.engine.Buttons().Press(ctx, jobs.Press{User: user, Name: b.nameOf(ctx, user), Token: button.Value, Action: name})
	return view.Clicked{Answer: b.text(message.New("click.started", "job", job))}, err
}
