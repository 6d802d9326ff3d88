package slacktest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Content is what a message or a view shows.
type Content struct {
	// Text is that of every block but the controls and charts, as it was sent, or else the message's own.
	Text    string
	Buttons []Button
	// Confirms has the text of each dialog with which a button asks first.
	Confirms []string
	// Menu lists the choices of an overflow menu, each with the menu's action.
	Menu []Button
	// Chart has the points of the last chart.
	Chart []Point
	// Inputs lists the labels of a dialog's inputs.
	Inputs []string
	// Blocks lists the blocks' types.
	Blocks []string
}

// Button is a button in a message or a view.
type Button struct{ Action, Label, Value string }

// Post is a message from the bot. An ephemeral one has no Channel or TS.
type Post struct {
	Content
	Channel, Thread, TS string
	// Fallback is the text for notifications.
	Fallback string
	// Unfurls says that links or media were not kept from unfurling.
	Unfurls bool
}

// View is a Home tab or a modal, as it was at one time.
type View struct {
	Content
	ID, User string
	Modal    bool
}

func (m *message) post() Post {
	p := Post{Content: m.blocks.content(), Channel: m.Channel, Thread: m.Thread, TS: m.ts, Fallback: m.Text, Unfurls: m.unfurls}
	if len(m.blocks) == 0 {
		p.Text = m.Text
	}
	return p
}

// Posts returns the bot's messages as they now stand, oldest first.
func (s *Server) Posts() []Post {
	return read(s, func() []Post { return slices.Clone(s.posts) })
}

// Saying returns the posts that contain text.
func (s *Server) Saying(text string) []Post {
	return slices.DeleteFunc(s.Posts(), func(p Post) bool { return !strings.Contains(p.Text, text) })
}

// Ephemeral returns every answer to a command or a click, oldest first.
func (s *Server) Ephemeral() []Post {
	return read(s, func() []Post { return slices.Clone(s.ephemeral) })
}

// Views returns every view that was published, opened or updated, oldest first.
func (s *Server) Views() []View { return read(s, func() []View { return slices.Clone(s.views) }) }

// Calls returns how often a Web API method was called, refused calls included.
func (s *Server) Calls(method string) int { return read(s, func() int { return s.calls[method] }) }

// Reactions returns the bot's reactions on a message.
func (s *Server) Reactions(ts string) []string {
	return read(s, func() []string {
		if m := s.find(ts); m != nil {
			return slices.Clone(m.reactions)
		}
		return nil
	})
}

// WaitPost returns the latest post that contains text, once there is one.
func (s *Server) WaitPost(ctx context.Context, text string) (Post, error) {
	return latest(ctx, s, fmt.Sprintf("a post with %q", text), &s.posts, func(p Post) bool { return strings.Contains(p.Text, text) })
}

// WaitPosts returns all posts, once there are at least n.
func (s *Server) WaitPosts(ctx context.Context, n int) ([]Post, error) {
	if err := s.Wait(ctx, func() bool { return read(s, func() int { return len(s.posts) }) >= n }); err != nil {
		return s.Posts(), fmt.Errorf("waiting for %d posts: %w", n, err)
	}
	return s.Posts(), nil
}

// WaitButton returns the latest post that has a button for action, once there is one.
func (s *Server) WaitButton(ctx context.Context, action string) (Post, error) {
	return latest(ctx, s, fmt.Sprintf("a button %q", action), &s.posts, func(p Post) bool {
		return slices.ContainsFunc(p.Buttons, func(b Button) bool { return b.Action == action })
	})
}

// WaitEphemeral returns the latest answer to a command or a click that contains text, once there is one.
func (s *Server) WaitEphemeral(ctx context.Context, text string) (Post, error) {
	return latest(ctx, s, fmt.Sprintf("an answer with %q", text), &s.ephemeral, func(p Post) bool { return strings.Contains(p.Text, text) })
}

// WaitView returns the latest Home tab or modal that contains text, once there is one.
func (s *Server) WaitView(ctx context.Context, text string) (View, error) {
	return latest(ctx, s, fmt.Sprintf("a view with %q", text), &s.views, func(v View) bool { return strings.Contains(v.Text, text) })
}

func latest[T any](ctx context.Context, s *Server, what string, list *[]T, match func(T) bool) (found T, err error) {
	err = s.Wait(ctx, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, item := range slices.Backward(*list) {
			if match(item) {
				found = item
				return true
			}
		}
		return false
	})
	if err != nil {
		return found, fmt.Errorf("waiting for %s: %w", what, err)
	}
	return found, nil
}

func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	args, err := arguments(r)
	m := message{Message: Message{Text: args.Get("text"), Thread: args.Get("thread_ts")}}
	if err == nil {
		m.blocks, err = s.parseMessage(args, maxPostText)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.change(func() {
		id := r.PathValue("id")
		if s.expired || len(s.responses[id]) == maxResponses {
			http.Error(w, "used_url", http.StatusNotFound)
			return
		}
		s.responses[id] = append(s.responses[id], m.post())
		s.ephemeral = append(s.ephemeral, m.post())
	})
}

// showView needs the lock held. A trigger's id is its user's.
func (s *Server) showView(method string, args url.Values) (object, error) {
	var sent sentView
	if json.Unmarshal([]byte(args.Get("view")), &sent) != nil || sent.Blocks.check(maxViewBlocks, 0, 0) != nil {
		return nil, refusal{code: "invalid_arguments"}
	}
	if len(args.Get("view")) > maxViewBytes {
		return nil, refusal{code: "view_too_large"}
	}
	v := View{Content: sent.Blocks.content(), ID: s.id("V"), User: args.Get("trigger_id"), Modal: true}
	switch method {
	case "views.publish":
		if !s.app.Features.Home.Enabled {
			return nil, refusal{code: "not_enabled"}
		}
		v.User, v.Modal = args.Get("user_id"), false
	case "views.update":
		i := slices.IndexFunc(s.views, func(open View) bool { return open.ID == args.Get("view_id") })
		if i < 0 {
			return nil, refusal{code: "not_found"}
		}
		v.ID, v.User = s.views[i].ID, s.views[i].User
	}
	s.views = append(s.views, v)
	if v.Modal {
		s.modals[v.ID] = sent
	}
	return object{"view": object{"id": v.ID}}, nil
}
