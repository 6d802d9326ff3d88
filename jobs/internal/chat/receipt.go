package chat

import (
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// withReceipts adds Vigil's own words to a reply: above it what was heard, and under it each reminder and watch that was set.
func (t *turn) withReceipts(text string, notes []store.Note) string {
	var heard, set []message.Message
	for _, words := range t.heard {
		heard = append(heard, message.New("chat.heard", "words", words))
	}
	now := t.Now().In(t.snapshot.Settings.Zone)
	for _, note := range notes {
		switch note.Kind {
		case store.Reminder:
			set = append(set, message.New("chat.reminderSet", "time", inWords(note.Expires, now)))
		case store.Watch:
			set = append(set, t.watchReceipt(note, now))
		default:
		}
	}
	return agent.Join(t.snapshot.Say(message.Lines(heard...)), text, t.snapshot.Say(message.Lines(set...)))
}

func (t *turn) watchReceipt(watch store.Note, now time.Time) message.Message {
	line := message.New("chat.watchSet")
	if !watch.Expires.IsZero() {
		line = message.New("chat.watchSetUntil", "time", inWords(watch.Expires, now))
	}
	switch {
	case len(t.snapshot.Watchers(watch.Owner)) == 0:
		return message.Clauses(line, message.New("chat.watchUnseen"))
	case watch.Urgent:
		return message.Clauses(line, message.New("chat.watchUrgent"))
	}
	return line
}

// inWords says a time to come, in now's zone.
func inWords(at, now time.Time) message.Message {
	at = at.In(now.Location())
	date, clock := at.Format(time.DateOnly), at.Format("15:04")
	switch date {
	case now.Format(time.DateOnly):
		return message.New("moment.today", "time", clock)
	case now.AddDate(0, 0, 1).Format(time.DateOnly):
		return message.New("moment.tomorrow", "time", clock)
	}
	weekdays := []message.Message{
		message.New("moment.sun"), message.New("moment.mon"), message.New("moment.tue"), message.New("moment.wed"),
		message.New("moment.thu"), message.New("moment.fri"), message.New("moment.sat"),
	}
	return message.New("moment.dated", "weekday", weekdays[at.Weekday()], "date", date, "time", clock)
}
