package runner

import (
	"context"
	"errors"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// DryRun is what a run would do now.
type DryRun struct {
	Job        string         `json:"job"`
	Sources    []LookSummary  `json:"sources"`
	Conditions []message.Text `json:"conditions"`
	// Prompt and Command are what the payload would use, even if a condition stops the run before it.
	Prompt       []PromptPart `json:"prompt,omitempty"`
	Tools        []string     `json:"tools,omitempty"`
	PromptTokens int          `json:"promptTokens,omitempty"`
	Command      string       `json:"command,omitempty"`
	Target       string       `json:"target"`
	// Pings are those whom the post would mention.
	Pings []string `json:"pings,omitempty"`
	// Track has the numbers that a run would store, and Chart is what delivery.chart would draw with them.
	Track map[string]float64 `json:"track,omitempty"`
	Chart *post.Chart        `json:"-"`
	// Verdict has no Outcome if the dry run ended at the model or the command.
	record.Verdict
	Text  string `json:"text"`
	Model string `json:"model,omitempty"`
	record.Usage
}

// LookSummary is what one source gave.
type LookSummary struct {
	Name    string       `json:"name"`
	OK      bool         `json:"ok"`
	Summary message.Text `json:"summary"`
	Sample  string       `json:"sample"`
	// Err is why the source could not be read, or nil.
	Err error `json:"-"`
	// Glimpse is the first titles or words, on one line, for someone who reads no JSON.
	Glimpse string `json:"-"`
	// Lacks names the secret without which the source could not be read, if that is why.
	Lacks string `json:"-"`
}

// PromptPart is one message of a prompt.
type PromptPart struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// TryOptions widen a dry run.
type TryOptions struct {
	// Model lets it call the model, whose usage is then the one thing that it stores. Force passes `when`.
	Model, Force bool
	// Event is what a webhook or an earlier job would bring: JSON, or any text.
	Event string
}

// dryRun is a run that has no record, and whose command and tools may have no effect.
type dryRun struct {
	Services
	run     *run.Run
	account *meter.Account
}

func (s Services) beginDryRun(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, event string) (dryRun, error) {
	d := dryRun{Services: s, account: s.Account(snapshot, job)}
	rec := store.WaitingRun(job.ID, record.ByHand, s.Now())
	if event != "" {
		rec.Event = EventOf(snapshot, event)
	}
	err := s.DB.Read(ctx, func(db *store.Reader) { d.run = run.Load(db, snapshot, job, rec, s.Now()) })
	return d, err
}

// deps calls no model, not even for an embedding, unless it may pay.
func (d dryRun) deps(mayPay bool) run.Deps {
	deps := d.Services.deps(d.run, d.account, mayPay, func(context.Context) error { return tool.ErrDryRun })
	if !mayPay {
		deps.Model = func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, tool.ErrDryRun }
	}
	return deps
}

func (d dryRun) observer() run.Observer {
	o := d.Observer(d.account)
	o.Attended = true
	return o
}

// Try is a dry run. It runs no command payload, and no tool that could change anything.
func (s Services) Try(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, options TryOptions) (DryRun, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	d, err := s.beginDryRun(ctx, snapshot, job, options.Event)
	if err != nil {
		return DryRun{}, err
	}
	r := d.run
	r.Record.Forced = options.Force
	d.observer().Observe(ctx, r, job.Sources)

	out := DryRun{Job: job.ID, Target: job.DestinationWords().String(), Conditions: []message.Text{}}
	result := run.Evaluate(ctx, r, out.noting(r, d.deps(options.Model)))
	out.Sources, out.Text = summaries(snapshot, result.Seen), result.Product.Text
	for _, condition := range result.Conditions {
		out.Conditions = append(out.Conditions, message.Text{Message: snapshot.Env.RedactMessage(condition)})
	}
	if !errors.Is(result.Err, tool.ErrDryRun) {
		out.Verdict = result.AsDelivered()
	}
	if result.Outcome == record.Silent && out.Prompt == nil && out.Command == "" {
		run.Preview(ctx, r, out.noting(r, d.deps(false)))
	}
	out.Pings = job.Spec.Delivery.Mention
	if posts := result.Posts(); len(posts) > 0 {
		out.Pings = posts[0].Mention
	}
	out.Model, out.Usage = d.account.Answered, d.account.Spent
	out.Track, out.Chart = result.Tracked, run.ChartOf(r, result)
	return out, nil
}

// noting returns dependencies that note the prompt and the command that they are given.
func (out *DryRun) noting(r *run.Run, deps run.Deps) run.Deps {
	model, exec, redact := deps.Model, deps.Exec, r.Snapshot.Env.Redact
	deps.Model = func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		out.notePrompt(request, redact)
		return model(ctx, request)
	}
	deps.Exec = func(ctx context.Context) (proc.Output, error) {
		out.Command = redact(r.Job.Spec.Payload.Run.String())
		return exec(ctx)
	}
	return deps
}

// notePrompt keeps the latest request that opens a turn: any before it only condensed a source.
func (out *DryRun) notePrompt(request llm.Request, redact func(string) string) {
	if len(request.Messages) > 2 {
		return
	}
	out.Prompt, out.Tools, out.PromptTokens = nil, nil, request.Tokens()
	for _, m := range request.Messages {
		out.Prompt = append(out.Prompt, PromptPart{Role: string(m.Role), Text: redact(m.Text)})
	}
	for _, tool := range request.Tools {
		out.Tools = append(out.Tools, tool.Name)
	}
}

// Outline returns the size of a job's turn. It is zero for a job that calls no model.
func (s Services) Outline(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job) (run.Outline, error) {
	if !job.Spec.Payload.Kind.UsesModel() {
		return run.Outline{}, nil
	}
	d, err := s.beginDryRun(ctx, snapshot, job, "")
	if err != nil {
		return run.Outline{}, err
	}
	return run.OutlineOf(ctx, d.run, d.deps(false))
}
