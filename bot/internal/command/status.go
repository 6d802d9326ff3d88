package command

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Connection is how the serving process reaches people.
type Connection struct {
	// Front is "Slack" or "the console".
	Front     string    `json:"front"`
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Problem   string    `json:"problem,omitempty"`
}

// ConnectionFact is where the serving process tells other processes of its Connection.
const ConnectionFact = store.Fact[Connection]("connection")

type statusInfo struct {
	Running       bool               `json:"running"`
	Connection    Connection         `json:"connection"`
	Database      string             `json:"database"`
	Jobs          int                `json:"jobs"`
	Problems      []manifest.Problem `json:"problems"`
	ReloadWaits   string             `json:"reloadWaits,omitempty"`
	GitTrouble    string             `json:"gitTrouble,omitempty"`
	Outbox        store.Outbox       `json:"outbox"`
	ContextTokens int                `json:"contextTokens"`
	ContextCap    int                `json:"contextCap"`
}

type status struct{}

func (status) Answer(ctx context.Context, c Caller) (Answer, error) {
	snapshot := c.Snapshot()
	s := statusInfo{
		Running: c.Serving() || c.DB().Led(ctx), Database: c.DB().Name(), Jobs: len(snapshot.Jobs), Problems: append([]manifest.Problem{}, snapshot.Problems...),
		ReloadWaits: workspace.Busy(snapshot.Dir), ContextCap: snapshot.Settings.Chat.ContextTokens,
	}
	err := c.DB().Read(ctx, func(r *store.Reader) {
		if s.Outbox, s.ContextTokens = r.Outbox(), jobs.ContextTokens(r, snapshot.Settings, c.User); s.Running {
			s.Connection, s.GitTrouble = ConnectionFact.Get(r), edit.GitTrouble.Get(r)
		}
	})
	if !c.isOwner() {
		s.Problems, s.ReloadWaits, s.GitTrouble, s.Outbox.Problem, s.Connection.Problem = nil, "", "", "", ""
	}
	answer := view.View{view.Heading("Status"), view.Fields{
		{Label: "Vigil", Value: s.running(c.Now().In(snapshot.Settings.Zone))},
		{Label: "Jobs", Value: fmt.Sprintf("%d loaded, %s", s.Jobs, view.Count(len(snapshot.Problems), "error"))},
		{Label: "Outbox", Value: fmt.Sprintf("%d waiting, %d held for quiet hours", s.Outbox.Waiting, s.Outbox.Held)},
		{Label: "Context", Value: fullness(s.ContextTokens, s.ContextCap)},
		{Label: "Database", Value: s.Database},
	}}
	for _, trouble := range []view.Field{
		{Label: "Slack", Value: s.Connection.Problem}, {Label: "Posts wait", Value: s.Outbox.Problem},
		{Label: "Edits wait", Value: s.ReloadWaits}, {Label: "git is out of step", Value: s.GitTrouble},
	} {
		if trouble.Value != "" {
			answer = append(answer, view.Entry{Tone: view.Warning, Title: trouble.Label, Lines: []string{trouble.Value}})
		}
	}
	return Answer{View: append(answer, ProblemEntries(s.Problems, view.Bad)...), JSON: s}, err
}

func (s statusInfo) running(now time.Time) string {
	switch {
	case !s.Running:
		return "not running: start `vigil serve`"
	case !s.Connection.Connected:
		return "running, but not connected"
	}
	return "connected to " + s.Connection.Front + " since " + view.Moment(s.Connection.Since.In(now.Location()), now)
}

func fullness(tokens, limit int) string {
	return fmt.Sprintf("about %s of %s (%d%%)", view.Number(tokens), view.Count(limit, "token"), 100*tokens/limit)
}

// ProblemEntries shows problems, one a line.
func ProblemEntries(problems []manifest.Problem, tone view.Tone) (entries view.View) {
	for _, p := range problems {
		entries = append(entries, view.Entry{Tone: tone, Title: p.Error()})
	}
	return entries
}
