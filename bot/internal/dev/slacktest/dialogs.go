package slacktest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
)

// Submit types values into a dialog's inputs, by their labels, and waits for the
// acknowledgement. A view that comes with that is among Views by then.
func (s *Server) Submit(ctx context.Context, user string, dialog View, values map[string]string) error {
	sent := read(s, func() sentView { return s.modals[dialog.ID] })
	state := object{}
	for _, block := range sent.Blocks {
		if block.Type != "input" {
			continue
		}
		value := values[block.Label.own()]
		if value == "" && !block.Optional {
			return fmt.Errorf("the input %s may not be left blank", block.Label.own())
		}
		state[block.ID] = object{block.Element.Action: object{"type": block.Element.Type, "value": value}}
	}
	if len(state) == 0 {
		return fmt.Errorf("the view %s has no input", dialog.ID)
	}
	view := object{"id": dialog.ID, "type": "modal", "callback_id": sent.CallbackID, "private_metadata": sent.Metadata, "state": object{"values": state}}
	payload, err := s.push(ctx, "interactive", object{"type": "view_submission", "user": object{"id": user}, "view": view})
	var answer struct{ View json.RawMessage }
	if err != nil || json.Unmarshal(payload, &answer) != nil || answer.View == nil {
		return err
	}
	s.change(func() {
		_, err = s.showView("views.update", url.Values{"view_id": {dialog.ID}, "view": {string(answer.View)}})
	})
	return err
}

// sentView is a view as the bot sent it.
type sentView struct {
	Blocks     blocks
	CallbackID string `json:"callback_id"`
	Metadata   string `json:"private_metadata"`
}
