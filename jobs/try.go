package jobs

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

var errDryRun = errors.New("not run: this is a rehearsal")

// DryRun is what a run would do now.
type DryRun struct {
	Job        string        `json:"job"`
	Sources    []LookSummary `json:"sources"`
	Conditions []string      `json:"conditions"`
	// Explanations are the Conditions for any language.
	Explanations []message.Message `json:"-"`
	// Prompt and Command are what the payload would use, even if a condition stops the run before it.
	Prompt       []PromptPart `json:"prompt,omitempty"`
	Tools        []string     `json:"tools,omitempty"`
	PromptTokens int          `json:"promptTokens,omitempty"`
	Command      string       `json:"command,omitempty"`
	Target       string       `json:"target"`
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
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Summary string `json:"summary"`
	Sample  string `json:"sample"`
	// Err is why the source could not be read, or nil.
	Err error `json:"-"`
	// Message is the Summary for any language.
	Message message.Message `json:"-"`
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

// Try dry-runs a run. It runs no command payload, and no tool that could change anything.
func (e *Engine) Try(ctx context.Context, job *workspace.Job, options TryOptions) (DryRun, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	r, account, err := e.dryRun(ctx, e.Snapshot(), job, options.Event)
	if err != nil {
		return DryRun{}, err
	}
	out := DryRun{Job: job.ID, Target: job.DestinationWords().String()}
	callsModel := options.Model
	r.Model = func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		out.notePrompt(request, e.redact)
		if !callsModel {
			return llm.Reply{}, errDryRun
		}
		return account.Complete(ctx, request)
	}
	r.Exec = func(context.Context, proc.Command) (proc.Output, error) {
		out.Command = e.redact(job.Spec.Payload.Run.String())
		return proc.Output{}, errDryRun
	}
	r.Record.Forced = options.Force
	if !callsModel {
		r.Embed = nil
	}

	seen := r.Observe(ctx)
	result := r.Evaluate(ctx, seen)
	out.Sources, out.Text, out.Explanations = e.summaries(seen), result.Product.Text, result.Conditions
	out.Conditions = []string{}
	for _, condition := range result.Conditions {
		out.Conditions = append(out.Conditions, e.redact(condition.String()))
	}
	if !errors.Is(result.Err, errDryRun) {
		out.Verdict = result.AsDelivered()

	}
	if result.Outcome == record.Silent && out.Prompt == nil && out.Command == "" { // Show what the payload would have used.
		callsModel, r.Embed, r.Record.Forced = false, nil, true
		r.Preview(ctx, seen)
	}
	out.Model, out.Usage = account.Answered, account.Spent
	out.Track = result.Tracked()
	name := job.Spec.Delivery.Chart
	number, tracked := out.Track[name]
	if !tracked {
		return out, nil
	}
	// The run may have used up its timeout, and is still worth showing.
	err = e.db.Read(context.WithoutCancel(ctx), func(db *store.Reader) {
		earlier := run.Points(db, r.Snapshot, job, name, r.Vars.Now)
		out.Chart = run.Chart(name, append(earlier, store.Point{Time: r.Vars.Now, Value: number}))
	})
	return out, err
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

// Look reads a job's sources once, and stores nothing.
func (e *Engine) Look(ctx context.Context, job *workspace.Job) ([]LookSummary, error) {
	r, _, err := e.dryRun(ctx, e.Snapshot(), job, "")
	if err != nil {
		return nil, err
	}
	return e.summaries(r.Observe(ctx)), nil
}

// tryFetchable is OwnerTurn.Try.
func (e *Engine) tryFetchable(ctx context.Context, toolset *tool.Toolset, snapshot *workspace.Snapshot, job *workspace.Job, names []string) ([]LookSummary, error) {
	r, _, err := e.dryRun(ctx, snapshot, job, "")
	if err != nil {
		return nil, err
	}
	var seen run.Observation
	for _, s := range job.Sources {
		if !slices.Contains(names, s.Name) || !isPlainGet(s) || job.OnWorker(s) { // No worker has the proposed version yet.
			continue
		}
		if client, allowed := toolset.ClientFor(s.Spec.URL); allowed {
			r.Web = client
			reading := r.Read(ctx, s)
			client.Close()
			if !errors.Is(reading.Err, web.ErrPrivate) { // The guard's refusal says nothing of the source, which is read after approval.
				seen = append(seen, reading)
			}
		}
	}
	return e.summaries(seen), nil
}

// isPlainGet reports whether reading a source is no more than fetching its address.
func isPlainGet(s *source.Source) bool {
	spec := s.Spec
	isGet := spec.Body == "" && (spec.Method == "" || strings.EqualFold(spec.Method, http.MethodGet))
	return spec.URL != "" && isGet && len(spec.Headers) == 0 && len(s.Secrets()) == 0 && spec.CAFile == "" && spec.Pages <= 1
}

// rehearse begins a run that has no record, and whose tools may have no effect.
func (e *Engine) dryRun(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, event string) (r *run.Run, account *meter.Account, err error) {
	account = e.accountFor(snapshot, job)
	means := e.means(account)
	means.BeforeEffect = func(context.Context) error { return errDryRun }
	rec := run.Waiting(job.ID, record.ByHand, e.Now())
	if event != "" {
		rec.Event = e.eventOf(event)
	}
	err = e.db.Read(ctx, func(db *store.Reader) { r = run.Begin(db, means, snapshot, job, rec, e.Now()) })
	return r, account, err
}

func (e *Engine) summaries(seen run.Observation) []LookSummary {
	all := make([]LookSummary, len(seen))
	for i, reading := range seen {
		summary := reading.Summary()
		all[i] = LookSummary{Name: reading.Name, OK: reading.Err == nil, Summary: e.redact(summary.String()), Message: summary, Err: reading.Err, Sample: reading.Sample()}
		all[i].Glimpse, all[i].Lacks = glimpse(reading.Look, e.redact), lackedSecret(reading.Err)
	}
	return all
}

// LookAt is Look for only the named sources.
func (e *Engine) LookAt(ctx context.Context, job *workspace.Job, names []string) ([]LookSummary, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	r, _, err := e.dryRun(ctx, e.Snapshot(), job, "")
	if err != nil {
		return nil, err
	}
	var seen run.Observation
	for _, s := range job.Sources {
		if slices.Contains(names, s.Name) {
			seen = append(seen, r.Read(ctx, s))
		}
	}
	return e.summaries(seen), nil
}
