package jobtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

var errNotGiven = errors.New("the case does not say what comes back")

// run evaluates the case on a scratch database, and returns how the run differs from what it expects.
func (c *testCase) run(ctx context.Context, db *store.DB, snapshot *workspace.Snapshot) ([]string, error) {
	var prompt string
	means := run.Means{DB: db, Exec: c.exec, Model: func(_ context.Context, request llm.Request) (llm.Reply, error) {
		prompt = request.Messages[1].Text
		return c.answer()
	}}
	now := c.Now.In(c.job.Zone)
	rec := run.Waiting(c.job.ID, record.BySchedule, now)
	progress := store.Progress{Failures: c.Failures, State: c.State}
	if !c.First {
		progress.FirstRun = now
	}
	if c.LastPost != nil {
		progress.LastPost = c.LastPost.In(c.job.Zone)
	}
	if c.Event != nil {
		event, err := json.Marshal(c.Event)
		if rec.Event = string(event); err != nil {
			return nil, fmt.Errorf("event: %w", err)
		}
	}
	var r *run.Run
	err := db.Write(ctx, func(w *store.Tx) {
		for _, earlier := range w.Notes(c.job.Owner, store.Watch, 1000) {
			w.DeleteNote(c.job.Owner, earlier.ID)
		}
		for _, text := range c.Watches {
			w.AddNote(store.Note{Owner: c.job.Owner, Kind: store.Watch, Text: text, CreatedAt: now})
		}
		w.SaveProgress(c.job.ID, progress)
		r = run.Begin(&w.Reader, means, snapshot, c.job, rec, now)
	})
	if err != nil {
		return nil, err
	}
	if r.Vars.Chat.MessagesToday = c.Chat.MessagesToday; c.Chat.Idle != nil {
		r.Vars.Chat.Idle = c.Chat.Idle.Std()
	}
	result := r.Evaluate(ctx, r.Suppose(ctx, c.looks, c.earlier))
	return c.differences(result, prompt), nil
}

func (c *testCase) answer() (llm.Reply, error) {
	message := llm.Message{Role: llm.Assistant}
	switch {
	case c.Reply != nil:
		message.Text = *c.Reply
	case c.Report != nil:
		arguments, err := json.Marshal(c.Report)
		if message.Calls = []llm.Call{{Name: "report", Arguments: arguments}}; err != nil {
			return llm.Reply{}, err
		}
	default:
		return llm.Reply{}, fmt.Errorf("the model was called, and %w: give it a reply or a report", errNotGiven)
	}
	return llm.Reply{Message: message}, nil
}

func (c *testCase) exec(context.Context, proc.Command) (proc.Result, error) {
	if c.Output == nil {
		return proc.Result{}, fmt.Errorf("the command would be run, and %w: give it an output", errNotGiven)
	}
	return proc.Result{Stdout: *c.Output}, nil
}

func (c *testCase) differences(r run.Result, prompt string) []string {
	want, got, found := c.Expect, r.AsDelivered(), []string{}
	expected := record.Verdict{Outcome: want.Outcome, Reason: want.Reason}.Label()
	if errors.Is(r.Err, errNotGiven) {
		return []string{fmt.Sprintf("expected %s, but %v", expected, r.Err)}
	}
	if got.Outcome != want.Outcome || want.Reason != "" && got.Reason != want.Reason {
		found = append(found, fmt.Sprintf("expected %s, got %s: %s", expected, got.Label(), got.Detail))
	}
	if text := strings.TrimSpace(r.Product.Text); want.Text != nil && text != strings.TrimSpace(*want.Text) {
		found = append(found, "the text differs:\n"+strings.TrimSpace(udiff.Unified("expected", "got", strings.TrimSpace(*want.Text)+"\n", text+"\n")))
	}
	for _, part := range want.Contains {
		if !strings.Contains(r.Product.Text, part) {
			found = append(found, fmt.Sprintf("the text lacks %q; it is:\n%s", part, r.Product.Text))
		}
	}
	for _, part := range want.PromptContains {
		if !strings.Contains(prompt, part) {
			found = append(found, fmt.Sprintf("the prompt lacks %q; it is:\n%s", part, prompt))
		}
	}
	return found
}
