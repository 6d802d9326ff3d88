package jobtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

var errNotGiven = errors.New("the case does not say what comes back")

// run plays the case on an empty database, and returns how it differs from what it expects.
// It stops at the first step that differs, since the later ones build on it.
func (c *testCase) run(ctx context.Context, db *store.DB, snapshot *workspace.Snapshot) ([]string, error) {
	w := &world{db: db, snapshot: snapshot, job: c.job}
	if err := db.Write(ctx, func(tx *store.Tx) { w.setPast(tx, c) }); err != nil {
		return nil, err
	}
	checked := 0
	for i, s := range c.steps {
		found, err := c.play(ctx, w, s)
		if err == nil && len(found) == 0 {
			found, err = w.differences(ctx, s.Expect, w.sent[checked:])
		}
		if len(found) > 0 && len(c.Steps) > 0 {
			found = slices.Insert(found, 0, fmt.Sprintf("step %d (line %d), at %s:", i+1, s.line, stamp(w.now)))
		}
		if err != nil || len(found) > 0 {
			return found, err
		}
		checked = len(w.sent)
	}
	if len(c.Steps) == 0 {
		return []string{}, nil
	}
	return w.differences(ctx, c.Expect, w.sent)
}

// play carries out a step as many times as it says, and returns how the first run that differs does so.
func (c *testCase) play(ctx context.Context, w *world, s step) (found []string, err error) {
	for _, now := range s.times {
		if err := c.fireTimers(ctx, w, s, now); err != nil {
			return nil, err
		}
		err = w.db.Write(ctx, func(tx *store.Tx) {
			w.advance(tx, now)
			if s.Do == ack && !w.acknowledge(tx, s.Key) {
				found = []string{"there is no such firing alert to acknowledge: the alerts are " + listAlerts(alertsOf(&tx.Reader, w.job))}
			}
		})
		if err == nil && s.looks() {
			rec := store.WaitingRun(c.job.ID, record.BySchedule, w.now)
			if s.event != "" {
				rec.Trigger, rec.Event = record.ByWebhook, s.event
			}
			found, err = c.look(ctx, w, s, rec)
		}
		if w.overflowed() {
			found = []string{fmt.Sprintf("more than %d messages have been sent: let less time pass", maxSent)}
		}
		if err != nil || len(found) > 0 {
			break
		}
		s.previous = nil // The next look comes after this one.
	}
	return found, err
}

// fireTimers ends, each at its time, the waits that events have begun and that end by then. The step says what comes back.
func (c *testCase) fireTimers(ctx context.Context, w *world, s step, until time.Time) error {
	for {
		var timers []store.Run
		err := w.db.Write(ctx, func(tx *store.Tx) {
			if wake := tx.NextAlertWake(); !wake.IsZero() && !wake.After(until) {
				w.advance(tx, wake.In(c.job.Zone))
				timers = alert.Timers(tx, wake)
			}
		})
		if err != nil || timers == nil {
			return err
		}
		for _, timer := range timers {
			if _, err := c.look(ctx, w, s, timer); err != nil {
				return err
			}
		}
	}
}

// look is one run, from Load to Commit, with the step in place of the sources, the model and the command.
func (c *testCase) look(ctx context.Context, w *world, s step, rec store.Run) ([]string, error) {
	var prompt string
	var r *run.Run
	err := w.db.Write(ctx, func(tx *store.Tx) {
		if rec.Trigger.IsEvent() {
			rec.ID = tx.AddRun(rec)
		}
		r = run.Load(&tx.Reader, w.snapshot, c.job, rec, w.now)
	})
	if err != nil {
		return nil, err
	}
	c.setChat(&r.Owner.Chat, w.now)
	run.Suppose(ctx, r, s.sources, s.previous)
	notes := memory.Memory{DB: w.db, Owner: c.job.Owner, Now: r.Now}
	result := run.Evaluate(ctx, r, run.Deps{
		Exec: s.exec, Recall: run.RecallFrom(notes, r), Tools: tool.Toolset{Memory: notes}, Offline: true,
		Model: func(_ context.Context, request llm.Request) (llm.Reply, error) {
			prompt = agent.Join(prompt, request.Messages[1].Text)
			return s.answer()
		},
	})

	tracked := map[string]float64{}
	err = w.db.Write(ctx, func(tx *store.Tx) {
		run.Commit(tx, r, result, w.now)
		w.advance(tx, w.now)
		for name := range s.Expect.Track {
			for _, point := range tx.Points(c.job.ID, name, w.now) {
				tracked[name] = point.Value
			}
		}
	})
	return s.Expect.differences(result, prompt, tracked), err
}

// setChat gives the case's `chat` as it stands at now, with nothing said since the case's start.
func (c *testCase) setChat(chat *scope.Chat, now time.Time) {
	if !scope.Midnight(now).After(c.start) {
		chat.MessagesToday = c.Chat.MessagesToday
	}
	if c.Chat.Idle != nil {
		chat.Idle = c.Chat.Idle.Std() + now.Sub(c.start)
	}
}

func (l lookSpec) answer() (llm.Reply, error) {
	message := llm.Message{Role: llm.Assistant}
	switch {
	case l.Reply != nil:
		message.Text = *l.Reply
	case l.Report != nil:
		arguments, err := json.Marshal(l.Report)
		if err != nil {
			return llm.Reply{}, err
		}
		message.Calls = []llm.Call{{Name: "report", Arguments: arguments}}
	default:
		return llm.Reply{}, fmt.Errorf("the model was called, and %w: give it a reply or a report", errNotGiven)
	}
	return llm.Reply{Message: message}, nil
}

func (l lookSpec) exec(context.Context) (proc.Output, error) {
	if l.Output == nil {
		return proc.Output{}, fmt.Errorf("the command would be run, and %w: give it an output", errNotGiven)
	}
	return proc.Output{Stdout: *l.Output}, nil
}
