package jobs

import (
	"context"
	"errors"

	"github.com/vigil/vigil/jobs/internal/language/scope"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

var errRehearsal = errors.New("not run: this is a rehearsal")

// Rehearsal is what a run would do now.
type Rehearsal struct {
	Job        string   `json:"job"`
	Sources    []Sight  `json:"sources"`
	Conditions []string `json:"conditions"`
	// Prompt and Command are what the payload would use, even if a condition stops the run before it.
	Prompt       []PromptPart `json:"prompt,omitempty"`
	Tools        []string     `json:"tools,omitempty"`
	PromptTokens int          `json:"promptTokens,omitempty"`
	Command      string       `json:"command,omitempty"`
	Target       string       `json:"target"`
	// Verdict has no Outcome if the rehearsal ended at the model or the command.
	record.Verdict
	Text  string `json:"text"`
	Model string `json:"model,omitempty"`
	record.Usage
}

// Sight is what one source gave.
type Sight struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	Sample  string `json:"sample"`
}

// PromptPart is one message of a prompt.
type PromptPart struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// TryOptions widen a rehearsal.
type TryOptions struct {
	// Model lets it call the model, whose usage is then the one thing that it stores. Force passes `when`.
	Model, Force bool
	// Event is what a webhook or an earlier job would bring: JSON, or any text.
	Event string
}

// Try rehearses a run. It runs no command payload, and no tool that could change anything.
func (e *Engine) Try(ctx context.Context, job *workspace.Job, options TryOptions) (Rehearsal, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	r, account, err := e.rehearse(ctx, e.Snapshot(), job, options.Event)
	if err != nil {
		return Rehearsal{}, err
	}
	out := Rehearsal{Job: job.ID, Target: job.Destination()}
	r.Model = func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		if out.notePrompt(request, r.Snapshot.Env.Hide); !options.Model {
			return llm.Reply{}, errRehearsal
		}
		return account.Complete(ctx, request)
	}
	r.Exec = func(context.Context, proc.Command) (proc.Result, error) {
		out.Command = r.Snapshot.Env.Hide(job.Spec.Payload.Run.String())
		return proc.Result{}, errRehearsal
	}
	if r.Record.Forced = options.Force; !options.Model {
		r.Embed = nil
	}
	r.Observe(ctx)
	beyond := *r
	r.Evaluate(ctx)
	out.Sources, out.Conditions, out.Text = sights(r), append([]string{}, r.Conditions...), r.Text
	if !errors.Is(r.Err, errRehearsal) {
		out.Verdict = asDelivered(r.Verdict)
	}
	if r.Reason == record.When || r.Reason == record.Cooldown {
		options.Model, beyond.Embed, beyond.Record.Forced, beyond.Vars.Job.SinceLastPost = false, nil, true, scope.Never
		beyond.Evaluate(ctx)
	}
	out.Model, out.Usage = account.Answered, account.Spent
	return out, nil
}

// notePrompt keeps the latest request that opens a turn: any before it only condensed a source.
func (out *Rehearsal) notePrompt(request llm.Request, hide func(string) string) {
	if len(request.Messages) > 2 {
		return
	}
	out.Prompt, out.Tools, out.PromptTokens = nil, nil, request.Tokens()
	for _, m := range request.Messages {
		out.Prompt = append(out.Prompt, PromptPart{Role: string(m.Role), Text: hide(m.Text)})
	}
	for _, tool := range request.Tools {
		out.Tools = append(out.Tools, tool.Name)
	}
}

// Look reads a job's sources once, and stores nothing.
func (e *Engine) Look(ctx context.Context, job *workspace.Job) ([]Sight, error) {
	r, _, err := e.rehearse(ctx, e.Snapshot(), job, "")
	if err != nil {
		return nil, err
	}
	r.Observe(ctx)
	return sights(r), nil
}

// rehearse begins a run that has no record, and whose tools may have no effect.
func (e *Engine) rehearse(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, event string) (r *run.Run, account *meter.Account, err error) {
	account = e.accountFor(snapshot, job)
	means := e.means(account)
	means.BeforeEffect = func(context.Context) error { return errRehearsal }
	rec := run.Waiting(job.ID, record.ByHand, e.Now())
	if event != "" {
		rec.Event = e.eventOf(event)
	}
	err = e.db.Read(ctx, func(db *store.Reader) { r = run.Begin(db, means, snapshot, job, rec, e.Now()) })
	return r, account, err
}

func sights(r *run.Run) []Sight {
	all := make([]Sight, len(r.Readings))
	for i, reading := range r.Readings {
		all[i] = Sight{Name: reading.Name, OK: reading.Err == nil, Summary: r.Snapshot.Env.Hide(reading.Describe()), Sample: r.Snapshot.Env.Hide(reading.Sample())}
	}
	return all
}

// asDelivered takes a post that is ready to be sent for one that has arrived.
func asDelivered(v record.Verdict) record.Verdict {
	if v.Outcome == record.Pending && v.Reason == record.Delivery {
		return record.Posted.Because("", v.Detail)
	}
	return v
}
