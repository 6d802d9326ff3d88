package command

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/store"
)

type memory struct{}

func (memory) Answer(ctx context.Context, c Caller) (Answer, error) {
	const most = 1000
	snapshot, notes := c.Snapshot(), []store.Note{}
	err := c.DB().Read(ctx, func(r *store.Reader) {
		for _, kind := range []store.NoteKind{store.Watch, store.Reminder, store.Handled, store.FactNote} {
			notes = append(notes, r.Notes(c.User, kind, most)...)
		}
	})
	answer := view.View{view.Heading("Memory")}
	for _, n := range notes {
		entry := view.Entry{Title: fmt.Sprintf("%d · %s", n.ID, n.Kind), Lines: []string{n.Text}}
		if at := view.Moment(n.Expires.In(snapshot.Settings.Zone), c.Now()); n.Kind == store.Reminder {
			entry.Title += " for " + at
		} else if !n.Expires.IsZero() {
			entry.Title += " until " + at
		}
		if n.Kind == store.Watch && len(snapshot.Watchers(c.User)) == 0 {
			entry.Tone, entry.Lines = view.Warning, append(entry.Lines, "No job that reads memory looks at anything, so nothing can notice this.")
		}
		answer = append(answer, entry)
	}
	hint := view.Note("`forget ID` drops one.")
	if len(notes) == 0 {
		hint = "Nothing yet. In chat, ask to be reminded, or to be told when something happens."
	}
	return Answer{View: append(answer, hint), JSON: notes}, err
}

type forget struct {
	ID int64 `arg:"" help:"The number that memory shows."`
}

func (f forget) Answer(ctx context.Context, c Caller) (Answer, error) {
	var found bool
	err := c.Change(ctx, func(w *store.Tx) { found = w.DeleteNote(c.User, f.ID) })
	if err == nil && !found {
		err = fmt.Errorf("you have no note %d: `memory` lists them", f.ID)
	}
	return Answer{View: view.View{view.Text("Forgotten.")}, JSON: map[string]int64{"forgotten": f.ID}}, err
}

type fresh struct{}

func (fresh) Answer(ctx context.Context, c Caller) (Answer, error) {
	session := store.MainSession(c.User)
	err := c.Change(ctx, func(w *store.Tx) { w.RestartSession(session) })
	text := view.Text("The next message starts a fresh session.")
	if c.isOwner() {
		text += " Memory stays, and what was said can still be recalled."
	}
	return Answer{View: view.View{text}, JSON: map[string]store.Session{"restarted": session}}, err
}
