package command

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
)

type undo struct {
	Skip bool `help:"Pass over changes whose files were edited since."`
}

// Answer reverts at once for a person. The model may only propose it, like any other change to the files.
func (u undo) Answer(ctx context.Context, c Caller) (Answer, error) {
	if c.Turn != nil {
		told, err := c.Editor.ProposeUndo(ctx, *c.Turn, u.Skip)
		return Answer{View: view.View{view.Text(told)}}, err
	}
	undone, err := c.Editor.Undo(ctx, c.User, u.Skip)
	answer := view.View{view.Entry{Tone: view.Good, Title: c.say(message.New("undo.done", "summary", undone.Summary)), Lines: undone.Paths}}
	if !undone.Trouble.IsZero() {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: c.say(undone.Trouble)})
	}
	out := struct {
		Summary string   `json:"summary"`
		Paths   []string `json:"paths"`
		Trouble string   `json:"trouble,omitempty"`
	}{undone.Summary, undone.Paths, c.Snapshot().Env.Redact(undone.Trouble.String())}
	return Answer{View: answer, JSON: out}, err
}
