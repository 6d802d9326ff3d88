package slack

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

// keeper asks for two secrets at every click, and hands over what it gets.
type keeper struct {
	bot
	kept chan view.Secrets
}

func (keeper) Click(context.Context, string, post.Button) view.Clicked {
	return view.Clicked{Secrets: []string{"NEWS_URL", "KEY"}}
}

func (k keeper) KeepSecrets(_ context.Context, user string, opener post.Button, secrets view.Secrets) view.View {
	k.kept <- secrets
	return view.View{view.Text(fmt.Sprint(user, " set ", secrets, " for ", opener.Value))}
}

func TestSecretsThroughADialog(t *testing.T) {
	buttons := []post.Button{{Action: post.Secret, Value: "edit 7"}}
	for _, slowFromHome := range []bool{false, true} {
		r := newRig(t, slacktest.Options{})
		log := make(logLines, 100)
		r.client.log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		k := keeper{showing(view.View{view.Entry{Title: "news", Buttons: buttons}}), make(chan view.Secrets, 1)}
		if slowFromHome {
			r.client.timing.timeout = 0
			k.kept = make(chan view.Secrets)
		}
		r.listen(k)
		if slowFromHome {
			home, err := r.slack.OpenHome(r.ctx, "U1")
			r.ok(err)
			r.ok(r.slack.ClickView(r.ctx, home, "secret", "edit 7"))
		} else {
			r.ok(r.slack.Click(r.ctx, "U1", r.send(post.Part{Channel: "DU1", Text: "May I?", Buttons: buttons}), "secret"))
		}
		dialog, err := r.slack.WaitView(r.ctx, ".env")
		r.ok(err)
		equal(t, dialog.Inputs, []string{"NEWS_URL", "KEY"})
		r.ok(r.slack.Submit(r.ctx, "U2", dialog, map[string]string{"KEY": " t0p&s3cret "}))
		equal(t, <-k.kept, view.Secrets{"KEY": "t0p&s3cret"})
		answer, err := r.slack.WaitView(r.ctx, "U2 set KEY for edit 7")
		r.ok(err)
		equal(t, answer.ID, dialog.ID)
		assert.Contains(t, <-log, "connected")
		equal(t, len(log), 0)
	}
}
