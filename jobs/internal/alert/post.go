package alert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file makes a post show how its alerts stand.

const (
	// groupBytes is how much of a group's list fits well within one message, and lineTokens how much of each alert's text.
	groupBytes, lineTokens = 3500, 60
	// groupUpdates is the least time between two updates of a group's post. Slack allows about fifty in a minute.
	groupUpdates = 2 * time.Second
)

// group is the alerts of one post. Most have one.
type group struct {
	open  []store.Alert
	ended []store.EndedAlert
}

func groupOf(w *store.Tx, a store.Alert) group {
	return group{open: w.AlertsOn(a.Post), ended: w.EndedAlertsOn(a.Post)}
}

// lasted is the time from the first start to the last end.
func (g group) lasted() time.Duration {
	last := slices.MaxFunc(g.ended, func(a, b store.EndedAlert) int { return a.Until.Compare(b.Until) })
	return last.Until.Sub(g.ended[0].Since)
}

// postsOf returns an alert's opening post and its escalation, as far as it has them.
func postsOf(w *store.Tx, a store.Alert) (posts []store.Post) {
	for _, id := range []int64{a.Post, a.Escalation} {
		if p, found := w.Post(id); found {
			posts = append(posts, p)
		}
	}
	return posts
}

// redraw brings an alert's posts in line with all the alerts on them, and returns the row that will show the first.
func redraw(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, now time.Time) (carrier int64) {
	g := groupOf(w, a)
	posts := postsOf(w, a)
	for _, p := range posts {
		name, delay := a.Job, time.Duration(0)
		text := a.Text
		if len(g.open)+len(g.ended) > 1 {
			name, _, _ = strings.Cut(a.Job, "/")
			text, delay = snapshot.Say(g.list()), groupUpdates
		}
		if p.ID == a.Post {
			p.Text = cmp.Or(text, p.Text)
		}
		p.Footer = g.footer(snapshot, name)
		p.Buttons = slices.DeleteFunc(p.Buttons, func(b post.Button) bool { return b.Action == post.Ack })
		if slices.ContainsFunc(g.open, func(a store.Alert) bool { return a.State == store.AlertFiring }) {
			p.Buttons = slices.Insert(p.Buttons, 0, AckButton(snapshot, posts[0].Token))
		}
		carrier = cmp.Or(carrier, outbox.UpdateSoon(w, p, now, delay))
	}
	return carrier
}

// AckButton returns the button that takes the alerts of the post with this token.
func AckButton(snapshot *workspace.Snapshot, token string) post.Button {
	return post.Button{Action: post.Ack, Label: snapshot.Say(message.New("post.ack")), Value: token}
}

// footer says who has taken the alerts, and whether they are over.
func (g group) footer(snapshot *workspace.Snapshot, name string) string {
	var takers []string
	for _, a := range g.open {
		takers = append(takers, a.TakenBy)
	}
	for _, a := range g.ended {
		takers = append(takers, a.TakenBy)
	}
	parts := []string{name}
	slices.Sort(takers)
	if takers = slices.DeleteFunc(slices.Compact(takers), func(name string) bool { return name == "" }); len(takers) > 0 {
		parts = append(parts, snapshot.Say(message.New("alert.taken", "name", strings.Join(takers, ", "))))
	}
	if len(g.open) == 0 && len(g.ended) > 0 {
		parts = append(parts, snapshot.Say(message.New("alert.over", "lasted", message.Length(g.lasted()))))
	}
	return strings.Join(parts, " · ")
}

// list has a line for each alert, those that are open first, and counts those for which there is no room.
func (g group) list() message.Message {
	total := len(g.open) + len(g.ended)
	lines := []message.Message{message.New("alert.group", "open", len(g.open), "total", total)}
	room := groupBytes
	add := func(sign, text string) {
		if room > 0 {
			line := sign + " " + agent.Clip(plain.Line(text), lineTokens)
			lines, room = append(lines, message.Quote(line)), room-len(line)
		}
	}
	for _, a := range g.open {
		add(map[store.AlertState]string{store.AlertFiring: "🔴", store.AlertAcknowledged: "🟡"}[a.State], cmp.Or(a.Text, a.Key, a.Job))
	}
	for _, a := range g.ended {
		add("✅", cmp.Or(a.Text, a.Key, a.Job))
	}
	if more := total - (len(lines) - 1); more > 0 {
		lines = append(lines, message.New("alertList.more", "count", more))
	}
	return message.Lines(lines...)
}
