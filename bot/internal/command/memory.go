package command

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

type memory struct{}

func (memory) Answer(ctx context.Context, c Caller) (Answer, error) {
	notes, err := c.Conversations().Notes(ctx, c.User)
	answer := view.View{c.heading(message.New("notes.title"))}
	for _, n := range notes {
		answer = append(answer, c.noteEntry(n))
	}
	hint := message.New("notes.howToForget")
	if len(notes) == 0 {
		hint = message.New("notes.none")
	}
	return Answer{View: append(answer, c.note(hint)), JSON: notes}, err
}

func (c Caller) noteEntry(n store.Note) view.Entry {
	snapshot := c.Snapshot()
	label := noteLabel(n.Kind)
	expires := c.moment(n.Expires.In(snapshot.Settings.Zone))
	if n.Kind == store.Reminder {
		label = message.New("notes.dueAt", "note", label, "time", expires)
	} else if !n.Expires.IsZero() {
		label = message.New("notes.keptUntil", "note", label, "time", expires)
	}
	entry := view.Entry{Title: fmt.Sprintf("%d · %s", n.ID, c.say(label)), Lines: []string{n.Text}}
	if n.Job != "" {
		entry.Title += " · " + n.Job
	}
	if n.Kind == store.Unwanted {
		entry.Lines = []string{c.excerpt(n.Text)}
	}
	if n.Kind == store.Watch && len(snapshot.Watchers(c.User)) == 0 {
		entry.Tone = view.Warning
		entry.Lines = append(entry.Lines, c.say(message.New("notes.unwatched")))
	}
	return entry
}

type forget struct {
	ID int64 `arg:"" help:"The number that memory shows."`
}

func (f forget) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.Conversations().Forget(ctx, c.User, f.ID)
	if err == nil && !found {
		err = message.Error("notes.unknown", "number", f.ID)
	}
	return Answer{View: view.View{c.text(message.New("notes.forgotten"))}, JSON: map[string]int64{"forgotten": f.ID}}, err
}

type fresh struct{}

func (fresh) Answer(ctx context.Context, c Caller) (Answer, error) {
	said := message.New("notes.fresh")
	if c.isOwner() {
		said = message.New("notes.freshKeeping")
	}
	out := map[string]store.Session{"restarted": store.MainSession(c.User)}
	return Answer{View: view.View{c.text(said)}, JSON: out}, c.Conversations().RestartSession(ctx, c.User)
}
