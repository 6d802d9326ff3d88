package upkeep

import (
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// putOff is how much later a reminder comes again when its button is pressed.
const putOff = time.Hour

// ExpireNotes posts the reminders that are due, and drops the other notes whose time is up.
func ExpireNotes(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	for _, note := range w.ExpiredNotes(now) {
		w.DeleteNote(note.Owner, note.ID)
		switch note.Kind {
		case store.Reminder:
			remind(w, snapshot, note, now)
		case store.Watch:
			outbox.Tell(w, snapshot, note.Owner, message.New("notice.watchExpired", "text", note.Text), now)
		}
	}
}

func remind(w *store.Tx, snapshot *workspace.Snapshot, note store.Note, now time.Time) {
	p := store.Post{Token: store.NewToken(), Kind: store.NoticePost, Owner: note.Owner, Target: note.Owner, Text: note.Text, CreatedAt: now}
	p.Buttons = []post.Button{
		{Action: post.Done, Label: snapshot.Say(message.New("post.done")), Value: p.Token},
		{Action: post.Later, Label: snapshot.Say(message.New("post.later")), Value: p.Token},
	}
	if until := (delivery.Rules{}).HeldUntil(delivery.Hold{Quiet: w.QuietUntil(note.Owner)}, false, now); !until.IsZero() {
		p.Held, p.Gathered, p.Due = true, true, until
	}
	w.AddPost(p)
	w.AddMessage(store.ChatMessage{Session: store.ToldSession(note.Owner), Owner: note.Owner, Role: store.Told, At: now, Text: note.Text})
}

// SettleReminder answers a button on the user's reminder with this token. With later, the reminder comes again.
func SettleReminder(w *store.Tx, snapshot *workspace.Snapshot, user, token string, later bool, now time.Time) error {
	p, _ := w.PostWith(token)
	if p.Owner != user || !slices.ContainsFunc(p.Buttons, func(b post.Button) bool { return b.Action == post.Done }) {
		return message.Error("request.reminderSettled")
	}
	outcome := message.New("post.isDone")
	if later {
		at := now.Add(putOff)
		w.AddNote(store.Note{Owner: user, Kind: store.Reminder, Text: p.Text, CreatedAt: now, Expires: at})
		outcome = message.New("post.isPutOff", "time", at.In(snapshot.Settings.Zone).Format("15:04"))
	}
	p.Buttons, p.Footer = nil, snapshot.Say(outcome)
	outbox.Update(w, p, now)
	return nil
}
