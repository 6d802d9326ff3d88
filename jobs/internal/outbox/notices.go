package outbox

import (
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Tell adds a notice for an owner's DM, in the settings' language.
func Tell(w *store.Tx, snapshot *workspace.Snapshot, owner string, notice message.Message, now time.Time, buttons ...post.Button) {
	w.AddPost(store.Post{
		Kind: store.NoticePost, Owner: owner, Target: owner, Text: snapshot.Say(notice), Extras: store.Extras{Buttons: buttons}, CreatedAt: now,
	})
}

// SecretButtons offers to set the secret whose lack, or refusal, is the cause of err, if one is.
func SecretButtons(snapshot *workspace.Snapshot, err error) []post.Button {
	name := secret.ToSet(err)
	if name == "" {
		return nil
	}
	return []post.Button{{Action: post.Secret, Label: snapshot.Say(message.New("post.setSecret")), Value: name}}
}

// TellOfBudget tells an owner, once a day for each budget, that it has stopped some work. Any other error is ignored.
func TellOfBudget(w *store.Tx, snapshot *workspace.Snapshot, err error, owner string, what message.Message, now time.Time) {
	over, found := errors.AsType[*meter.OverBudget](err)
	if !found {
		return
	}
	told := store.Mark{Kind: store.BudgetMark, Key: fmt.Sprintf("%s:%s:%s:%s", over.Day, owner, over.Key, over.Job)}
	if w.Mark(told, now, now.Add(48*time.Hour)) {
		Tell(w, snapshot, owner, message.New("notice.budget", "what", what, "cause", over), now)
	}
}

// Listed puts messages on lines of their own for a notice, and counts those that would make it too long.
func Listed(lines []message.Message) message.Message {
	const most = 10
	if len(lines) > most {
		lines = append(lines[:most:most], message.New("notice.more", "count", len(lines)-most))
	}
	return message.Lines(lines...)
}
