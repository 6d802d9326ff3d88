package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// payload is what a run does once its gate is passed. Each kind in a manifest is one of these.
type payload interface {
	// produce adds to trace what it gets through deps.
	produce(ctx context.Context, r *Run, deps Deps, work assignment, trace *Trace) Product
}

func payloadOf(r *Run) payload {
	switch spec := r.Job.Spec; {
	case spec.Payload.Kind == manifest.Message:
		return messagePayload{}
	case spec.Payload.Kind == manifest.Command:
		return commandPayload{}
	case isIdleBeat(r):
		return idleBeat{}
	case spec.WakeMode == manifest.WakeNextHeartbeat && !r.isReleasedEvent():
		return queuedEvent{}
	default:
		return modelPayload{}
	}
}

// Product is what the payload made.
type Product struct {
	// Text is the payload's, whether or not it is posted.
	Text string
	// values are those of the job's [output] fields.
	values []any
	// holes are the expressions in the payload's template that gave nothing. remarks are for the record too.
	holes, remarks []message.Message
	ending         ending

	// done says that the payload was carried out. takesNews is also true where there was nothing to do, or it was queued.
	done, takesNews bool
	// overBudget says that a budget has kept the model from being called. mentions are the people whom the text pings.
	overBudget bool
	mentions   []string
	// rejected says that the model failed on what it was shown, so that other content may work.
	// rejectedLines, unless nil, are the only lines of the news that it was shown then.
	rejected      bool
	rejectedLines map[string]bool

	// asked is what the model was asked, and staged what its tools want stored.
	asked  string
	staged tool.Staged
	// silences is what a later run may reuse, or nil.
	silences *reuse.Memory
	// pieces are those that the model has judged, of news on which the run has not finished.
	pieces []piece
	// reads are the calls whose results the run rests on, and pages those that it has fetched.
	reads []tool.Call
	pages map[string]*source.Assessed
}

// finished returns the product of a payload that was carried out.
func finished(r *Run, text string) Product {
	return Product{Text: r.postable(text), done: true, takesNews: true}
}

// fields returns `result` by name.
func (p Product) fields(job *workspace.Job) scope.Values {
	fields := scope.Values{"text": p.Text}
	for i, value := range p.values {
		fields[job.Output[i]] = value
	}
	return fields
}

// messagePayload fills in a text.
type messagePayload struct{}

func (messagePayload) produce(ctx context.Context, r *Run, _ Deps, work assignment, _ *Trace) Product {
	var mentions []string
	mention := func(name any) string {
		id := r.Snapshot.Settings.Person(plainName(name))
		if id == "" {
			return plainName(name)
		}
		if !slices.Contains(mentions, id) {
			mentions = append(mentions, id)
		}
		return "@" + plainName(name)
	}
	values := scope.Values{}
	if _, isSource := r.Job.Spec.Sources["mention"]; !isSource {
		values["mention"] = mention
	}
	text, holes, err := r.Job.Text.Noting(work.gaps).Fill(ctx, work.before(values), nil)
	if err != nil {
		return Product{ending: badExpression(ctx, r, "payload.text", err)}
	}
	made := finished(r, text)
	made.holes, made.mentions = holes, mentions
	if strings.TrimSpace(text) == "" {
		made.ending = silent(record.Empty, message.New("run.emptyText"))
	}
	return made
}

// plainName is `mention` where it pings nobody.
func plainName(name any) string {
	if name == nil {
		return ""
	}
	return fmt.Sprint(name)
}

// commandPayload posts what a command prints.
type commandPayload struct{}

// CommandOutput is what a command payload gave.
type CommandOutput struct {
	// Command is a digest of the keys that say what is run.
	Command string       `json:"command"`
	Text    string       `json:"text,omitempty"`
	Failure *fault.Error `json:"failure,omitempty"`
}

func (commandPayload) produce(ctx context.Context, r *Run, deps Deps, _ assignment, trace *Trace) Product {
	command := reuse.Fingerprint(r.Job.Command())
	output := cmp.Or(trace.Command, r.Trace.Command) // It runs once, however many items there are.
	if output == nil || output.Command != command {
		printed, err := deps.Exec(ctx)
		output = &CommandOutput{Command: command, Text: r.postable(printed.Stdout), Failure: fault.Flatten(err)}
	}
	trace.Command = output
	if output.Failure != nil {
		return Product{Text: agent.Clip(output.Text, agent.ResultTokens), ending: failure(ctx, r, record.Command, output.Failure)}
	}
	made := Product{Text: output.Text, done: true, takesNews: true}
	if strings.TrimSpace(output.Text) == "" {
		made.ending = silent(record.Empty, message.New("run.emptyOutput"))
	}
	return made
}
