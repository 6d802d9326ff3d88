package command

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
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
	answer := view.View{view.Entry{Tone: view.Good, Title: "Undone: " + undone.Summary, Lines: undone.Paths}}
	if undone.Trouble != "" {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: undone.Trouble})
	}
	return Answer{View: answer, JSON: undone}, err
}
