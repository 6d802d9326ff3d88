package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// Connection is how the serving process reaches people.
type Connection struct {
	// Front is "Slack" or ConsoleFront.
	Front     string    `json:"front"`
	Connected bool      `json:"connected"`
	Since     time.Time `json:"since,omitzero"`
	Problem   string    `json:"problem,omitempty"`
	// Trouble is Problem for any language. It is stored, and is no part of --json.
	Trouble message.Message `json:"trouble,omitzero"`
	// Build is that of the serving process, which an upgrade does not change until it is restarted.
	Build Build `json:"build,omitzero"`
}

// ConnectionFact is where the serving process tells other processes of its Connection.
const ConnectionFact = jobs.Fact[Connection]("connection")

// ConsoleFront is the Front of a process that serves in a terminal.
const ConsoleFront = "the console"

type statusInfo struct {
	Build
	// WorkspaceCommit is empty for a workspace that is not under git.
	WorkspaceCommit string             `json:"workspaceCommit,omitempty"`
	Running         bool               `json:"running"`
	Connection      Connection         `json:"connection"`
	Database        string             `json:"database"`
	Jobs            int                `json:"jobs"`
	Problems        []manifest.Problem `json:"problems"`
	ReloadWaits     string             `json:"reloadWaits,omitempty"`
	// busy is ReloadWaits for any language.
	busy          message.Message
	GitTrouble    string       `json:"gitTrouble,omitempty"`
	Outbox        store.Outbox `json:"outbox"`
	ContextTokens int          `json:"contextTokens"`
	ContextCap    int          `json:"contextCap"`
	// FailingModels says why each model fails whose fallback answers for it.
	FailingModels map[string]message.Text `json:"failingModels,omitempty"`
	workersInfo

	gitTrouble message.Message
}

type status struct{}

func (status) Answer(ctx context.Context, c Caller) (Answer, error) {
	s, err := c.status(ctx)
	if err != nil {
		return Answer{}, err
	}
	snapshot := c.Snapshot()
	fields := view.Fields{
		c.field(message.Quote("Vigil"), s.running(c.Now().In(snapshot.Settings.Zone))),
		c.field(message.New("status.jobs"), message.New("status.loaded", "jobs", s.Jobs, "count", len(snapshot.Problems))),
		c.field(message.New("status.outbox"), message.New("status.waiting", "waiting", s.Outbox.Waiting, "held", s.Outbox.Held)),
		c.field(message.New("status.context"), fullness(s.ContextTokens, s.ContextCap)),
		c.field(message.New("status.database"), message.Quote(s.Database)),
		c.field(message.New("status.version"), s.version()),
	}
	if s.WorkspaceCommit != "" {
		fields = append(fields, c.field(message.New("status.workspace"), message.New("status.commit", "commit", s.WorkspaceCommit)))
	}
	answer := view.View{c.heading(message.New("status.title")), fields}
	for _, trouble := range []view.Field{
		c.field(message.Quote("Slack"), s.Connection.Trouble),
		c.field(message.New("status.postsWait"), s.Outbox.Problem.Message),
		c.field(message.New("status.editsWait"), s.editsWait()),
		c.field(message.New("status.git"), s.gitTrouble),
	} {
		if trouble.Value != "" {
			answer = append(answer, view.Entry{Tone: view.Warning, Title: trouble.Label, Lines: []string{trouble.Value}})
		}
	}
	if c.isOwner() {
		if s.FailingModels, err = c.Reports().FailingModels(ctx); err != nil {
			return Answer{}, err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.FailingModels)) {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: c.say(message.New("notice.modelFails", "model", id, "problem", s.FailingModels[id].Message))})
	}
	var workers view.View
	s.workersInfo, workers, err = c.workers(ctx)
	if err != nil {
		return Answer{}, err
	}
	answer = append(answer, workers...)
	s.Connection.Trouble = message.Message{}
	return Answer{View: append(answer, ProblemEntries(s.Problems, view.Bad)...), JSON: s}, nil
}

// status returns how things stand. What is wrong, beyond counts, is for owners alone.
func (c Caller) status(ctx context.Context) (statusInfo, error) {
	snapshot := c.Snapshot()
	s := statusInfo{Running: c.Running(ctx), Database: c.Database().Name, Jobs: len(snapshot.Jobs), ContextCap: snapshot.Settings.Chat.ContextTokens}
	s.Build, s.WorkspaceCommit = c.Build, shortCommit(git.Head(ctx, snapshot.Dir))
	var outboxErr, sessionErr, connectionErr, gitErr error
	s.Outbox, outboxErr = c.Reports().Outbox(ctx)
	s.ContextTokens, sessionErr = c.Conversations().SessionTokens(ctx, c.User)
	if s.Running {
		s.Connection, connectionErr = ConnectionFact.Get(ctx, c.Engine)
	}
	if s.Running && c.isOwner() {
		s.gitTrouble, gitErr = edit.GitTrouble.Get(ctx, c.Engine)
		s.GitTrouble = s.gitTrouble.String()
	}
	if c.isOwner() {
		s.Problems = append([]manifest.Problem{}, snapshot.Problems...)
		s.busy = c.Folders().Busy()
		s.ReloadWaits = s.busy.String()
	} else {
		s.Outbox = store.Outbox{Waiting: s.Outbox.Waiting, Held: s.Outbox.Held}
		s.Connection = Connection{Front: s.Connection.Front, Connected: s.Connection.Connected, Since: s.Connection.Since}
	}
	return s, cmp.Or(outboxErr, sessionErr, connectionErr, gitErr)
}

// version also names that of a running bot that has another.
func (s statusInfo) version() message.Message {
	if serving := s.Connection.Build; serving != (Build{}) && serving != s.Build {
		return message.New("status.otherVersion", "version", s.Build, "serving", serving)
	}
	return message.Quote(s.String())
}

// editsWait says why edits to the files are not loaded yet, or is zero.
func (s statusInfo) editsWait() message.Message {
	if s.ReloadWaits == "" {
		return message.Message{}
	}
	return message.New("status.busy", "reason", s.busy)
}

func (s statusInfo) running(now time.Time) message.Message {
	since := message.Moment(s.Connection.Since.In(now.Location()), now)
	switch {
	case !s.Running:
		return message.New("status.notRunning")
	case !s.Connection.Connected:
		return message.New("status.notConnected")
	case s.Connection.Front == ConsoleFront:
		return message.New("status.onConsole", "time", since)
	}
	return message.New("status.connected", "front", s.Connection.Front, "time", since)
}

func fullness(tokens, limit int) message.Message {
	return message.New("amount.fullness", "used", view.Number(tokens), "limit", view.Tokens(limit), "percent", 100*tokens/limit)
}

// ProblemEntries shows problems, one a line.
func ProblemEntries(problems []manifest.Problem, tone view.Tone) (entries view.View) {
	for _, p := range problems {
		entries = append(entries, view.Entry{Tone: tone, Title: p.Error()})
	}
	return entries
}
