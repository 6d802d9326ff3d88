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
			set = append(set, message.New("chat.reminderSet", "time", toTheMinute(note.Expires, now)))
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
		line = message.New("chat.watchSetUntil", "time", toTheMinute(watch.Expires, now))
	}
	switch {
	case len(t.snapshot.Watchers(watch.Owner)) == 0:
		return message.Clauses(line, message.New("chat.watchUnseen"))
	case watch.Urgent:
		return message.Clauses(line, message.New("chat.watchUrgent"))
	}
	return line
}

// toTheMinute says a time in now's zone, without its seconds.
func toTheMinute(at, now time.Time) message.Message {
	return message.Moment(at.In(now.Location()).Truncate(time.Minute), now)
}
