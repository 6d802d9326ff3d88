package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// modelPayload is a model's turn. An earlier silence that still stands takes the model's place.
type modelPayload struct{}

// Reply is what the model made of one prompt, over however many calls.
type Reply struct {
	// Prompt is a digest of all that it was given.
	Prompt string       `json:"prompt"`
	Answer agent.Answer `json:"answer,omitzero"`
	Staged tool.Staged  `json:"staged,omitzero"`
	// Calls are those of its tools, and Repeatable says that all of them may be made again with no model.
	Calls      []reuse.Call `json:"calls,omitempty"`
	Repeatable bool         `json:"repeatable,omitempty"`
	Failure    *fault.Error `json:"failure,omitempty"`
	// Shrunk, unless zero, is the size of the pieces in which it was read after the provider had found it too long.
	Shrunk int `json:"shrunk,omitempty"`
	// OverBudget says that a budget is the Failure's cause.
	OverBudget bool `json:"overBudget,omitempty"`
}

func (modelPayload) produce(ctx context.Context, r *Run, deps Deps, work assignment, trace *Trace) Product {
	p, holes, end := buildPrompt(ctx, r, deps, work, trace)
	if end.ends() {
		return Product{ending: end}
	}
	c := newConsultation(r, deps)
	made := c.produce(ctx, work, p, trace)
	made.holes, made.pages = holes, c.reads.Pages
	trace.Calls = append(trace.Calls, c.reads.Made...)
	for _, address := range slices.Sorted(maps.Keys(made.pages)) {
		if remarks := made.pages[address].Remarks(); len(remarks) > 0 {
			made.remarks = append(made.remarks, message.New("reading.ofSource", "name", address, "what", message.Clauses(remarks...)))
		}
	}
	return made
}

// consultation is all the turns of the model on one prompt.
type consultation struct {
	run   *Run
	deps  Deps
	reads *tool.Reads
	// staged is what the tools of its turns want stored.
	staged tool.Staged
}

func newConsultation(r *Run, deps Deps) *consultation {
	return &consultation{run: r, deps: deps, reads: &tool.Reads{Kept: r.Trace.Calls, Offline: deps.Offline}, staged: tool.Staged{State: r.Past.Progress.State}}
}

func (c *consultation) produce(ctx context.Context, work assignment, p prompt, trace *Trace) Product {
	r := c.run
	first, _, err := c.turn(ctx, p, true)
	if err != nil {
		return Product{ending: failure(ctx, r, record.Model, err)}
	}
	spec := r.Job.Spec
	asked := reuse.Fingerprint(first.Messages, spec.Output, spec.Payload.Tools, spec.Thinking, r.Job.Models[0].ID)
	fingerprint := silenceFingerprint(r, work, first.Messages[0].Text, p)
	if standing := c.standingSilence(ctx, work, first.Tools, fingerprint); standing != nil {
		trace.Replies = append(trace.Replies, replyOf(asked, standing.Silence, c.staged))
		made := reused(r, standing)
		made.reads = c.reads.Unclaimed()
		return made
	}

	var reply Reply
	reader := newPieceReader(c)
	if at := slices.IndexFunc(r.Trace.Replies, func(kept Reply) bool { return kept.Prompt == asked }); at >= 0 {
		reply = r.Trace.Replies[at]
	} else {
		reply = c.consult(ctx, reader, p)
		reply.Prompt = asked
	}
	trace.Replies = append(trace.Replies, reply)
	if reply.Failure != nil {
		return Product{
			ending: failure(ctx, r, record.Model, reply.Failure), pieces: reader.judged, overBudget: reply.OverBudget,
			rejected: reply.Failure.Rejected, rejectedLines: reader.failedOn,
		}
	}
	made := answered(r, reply.Answer)
	made.asked, made.staged, made.reads = agent.Join(p.task, show(p.material)), reply.Staged, c.reads.Shown
	if reply.Shrunk > 0 {
		made.remarks = append(made.remarks, message.New("run.shrunk", "tokens", reply.Shrunk))
	}
	if made.ending.ends() {
		made.silences = silencesAfter(r, fingerprint, reply, made)
	}
	return made
}

// consult has the model answer a prompt of any size, and then see whatever its tools have read without showing it.
func (c *consultation) consult(ctx context.Context, reader *pieceReader, p prompt) Reply {
	answer, err := reader.answer(ctx, p)
	if err == nil && answer.Silent() && answer.Blindness != nil && !errors.Is(answer.Blindness, tool.ErrDryRun) {
		retryable := fault.Error{Retryable: fault.Of(answer.Blindness).Retryable, Err: answer.Blindness}
		err = retryable.Saying(message.New("run.blind", "error", answer.Blindness))
	}
	if unseen := c.unseen(); err == nil && len(unseen) > 0 {
		p.material, p.note = unseen, prompts.Phrase("handedOver")
		answer, err = reader.addTo(ctx, answer, p)
	}
	reply := Reply{Answer: answer, Staged: c.staged, Repeatable: true, Failure: fault.Flatten(err)}
	if reader.limit < PromptTokens {
		reply.Shrunk = reader.limit
	}
	_, reply.OverBudget = errors.AsType[*meter.OverBudget](err)
	for _, call := range c.reads.Shown {
		reply.Calls, reply.Repeatable = append(reply.Calls, call.ForReuse()), reply.Repeatable && call.Repeatable
	}
	return reply
}

// unseen returns the news that tools have read and the model has not been shown: results that
// differ from those of the last silence and that it did not ask for again, and what did not fit in one.
func (c *consultation) unseen() (sections []section) {
	for _, call := range c.reads.Unclaimed() {
		if call.Failure == nil && !slices.Contains(c.run.Past.Silences.Calls, call.ForReuse()) {
			sections = append(sections, section{name: call.Tool, text: agent.Join(call.ForReuse().Subject(), call.Output.Text)})
			c.reads.Shown = append(c.reads.Shown, call)
		}
	}
	for _, call := range c.reads.Shown {
		rest := section{name: "change", text: call.Output.Overflow}
		if rest.text != "" && !slices.Contains(sections, rest) {
			sections = append(sections, rest)
		}
	}
	return sections
}

// ask is one turn of the model.
func (c *consultation) ask(ctx context.Context, p prompt, withTools bool) (agent.Answer, error) {
	turn, toolset, err := c.turn(ctx, p, withTools)
	if err != nil {
		return agent.Answer{}, err
	}
	answer, err := turn.Run(ctx, c.deps.Model)
	c.staged = toolset.Staged
	return answer, err
}

// turn builds a turn, with a toolset of its own.
func (c *consultation) turn(ctx context.Context, p prompt, withTools bool) (agent.Turn, *tool.Toolset, error) {
	r, spec := c.run, c.run.Job.Spec
	toolset := c.deps.Tools
	toolset.Snapshot, toolset.Reads, toolset.Staged = r.Snapshot, c.reads, c.staged
	toolset.NotesOwner, toolset.Watches = r.Owner.NotesOwner, r.Owner.Watches
	toolset.Memory.Owner, toolset.Memory.Now = r.Job.Owner, r.Now
	skills, err := toolset.ForJob(r.Job)

	turn := agent.Turn{
		Thinking: string(spec.Thinking), MaxSteps: spec.MaxSteps, MaxOutputTokens: spec.MaxOutputTokens,
		MayBeSilent: true, AskUntil: spec.Reuse > 0, Redact: r.Snapshot.Env.Redact,
	}
	for _, name := range r.Job.Output {
		turn.Output = append(turn.Output, agent.Field{Name: name, Field: spec.Output[name]})
	}
	system := agent.System(r.Snapshot, systemPrompt(r.Job), r.Snapshot.ReachesOwnersAlone(r.Job))
	system.Text = agent.Join(system.Text, skills)
	turn.Messages = []llm.Message{system, {Role: llm.User, Text: p.text(r.Now)}}
	if !withTools {
		return turn, &toolset, err
	}

	toolset.Trail.Tainted = p.tainted || len(p.material) > 0
	if spec.Payload.Tools.Has(manifest.Fetch) {
		toolset.Trail.Show(system.Text + "\n" + turn.Messages[1].Text)
	}
	tools, toolsErr := toolset.Tools(ctx, toolNames(r))
	turn.Tools = tools
	return turn, &toolset, cmp.Or(err, toolsErr)
}

func toolNames(r *Run) []string {
	names := r.Job.Spec.Payload.Tools
	if r.Job.ReadsMemory() && len(r.Owner.Watches) > 0 {
		return append(slices.Clip(names), manifest.Resolve)
	}
	return names
}

func systemPrompt(job *workspace.Job) workspace.Prompt {
	switch {
	case len(job.Output) > 0:
		return workspace.ReportPrompt
	case job.Spec.Payload.Kind == manifest.Heartbeat:
		return workspace.HeartbeatPrompt
	}
	return workspace.JobPrompt
}

// answered reads the model's final word, which may be silence.
func answered(r *Run, answer agent.Answer) Product {
	text, _ := agent.Silence(answer.Text)
	made := finished(r, text)
	made.values = answer.Values
	switch {
	case !answer.Silent():
	case made.Text == "":
		made.ending = silent(record.Model, message.New("run.modelSilent"))
	default:
		made.ending = silent(record.Model, message.New("run.modelSilentWith", "text", agent.Clip(made.Text, 100)))
	}
	return made
}
