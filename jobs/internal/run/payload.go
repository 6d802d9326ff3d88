package run

import (
	"context"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// longestPost is where a post is cut, in bytes. It is some twenty Slack messages.
const longestPost = 256 << 10

// Product is what the payload made.
type Product struct {
	// Text is the payload's, whether or not it is posted.
	Text string
	// values are those of the job's [output] fields.
	values []any
	// holes are the expressions in the payload's template that gave nothing.
	holes  []message.Message
	ending ending

	// done says that the payload was carried out. takesNews is also true where there was nothing to do, or it was queued.
	done, takesNews bool
	// rejected says that the model failed on what it was shown, so that other content may work.
	rejected bool
	// asked is what the model was asked, and staged what its tools want stored.
	asked  string
	staged tool.Staged
	// silence is what a later run may reuse, or nil.
	silence *reuse.Silence
}

func (r *Run) produce(ctx context.Context, work assignment) Product {
	switch spec := r.Job.Spec; {
	case spec.Payload.Kind == manifest.Message:
		return r.fillMessage(ctx, work.seen)
	case spec.Payload.Kind == manifest.Command:
		return r.runCommand(ctx)
	case r.isIdleBeat():
		return Product{takesNews: true, ending: silent(record.Empty, message.New("run.nothingToCheck", "file", spec.Payload.File))}
	case spec.WakeMode == manifest.WakeNextHeartbeat && !r.isReleasedEvent():
		return r.queue(ctx, work)
	default:
		return r.askModel(ctx, work)
	}
}

// Preview carries out the payload whatever the gate has said, for a dry run whose Deps only note what they are given.
func (r *Run) Preview(ctx context.Context, seen Observation) {
	work, _ := r.assign(seen, gate{})
	r.produce(ctx, work)
}

// finished returns the product of a payload that was carried out.
func (r *Run) finished(text string) Product {
	return Product{Text: r.postable(text), done: true, takesNews: true}
}

// postable tidies a text, and cuts one that is too long. Secrets are redacted first, since a cut could leave half of one.
func (r *Run) postable(text string) string {
	text = post.StripEscapes(text)
	text = r.Snapshot.Env.Redact(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	if len(text) > longestPost {
		text = strings.ToValidUTF8(text[:longestPost], "") + "\n\n" + r.Snapshot.Say(message.New("post.cut"))
	}
	return text
}

func (r *Run) fillMessage(ctx context.Context, seen Observation) Product {
	text, holes, err := r.Job.Text.Fill(ctx, r.env(seen), nil)
	if err != nil {
		return Product{ending: r.badExpression(ctx, "payload.text", err)}
	}
	made := r.finished(text)
	made.holes = holes
	if strings.TrimSpace(text) == "" {
		made.ending = silent(record.Empty, message.New("run.emptyText"))
	}
	return made
}

// Command returns what a job with a command payload runs.
func Command(snapshot *workspace.Snapshot, job *workspace.Job) proc.Command {
	p := job.Spec.Payload
	return proc.Command{Argv: p.Run, Dir: source.Path(snapshot.Dir, p.Cwd), Env: snapshot.Env.ForCommand(p.Env)}
}

func (r *Run) runCommand(ctx context.Context) Product {
	output, err := r.Exec(ctx, Command(r.Snapshot, r.Job))
	if err != nil {
		return Product{Text: agent.Clip(r.postable(output.Stdout), agent.ResultTokens), ending: r.failure(ctx, record.Command, err)}
	}
	made := r.finished(output.Stdout)
	if strings.TrimSpace(output.Stdout) == "" {
		made.ending = silent(record.Empty, message.New("run.emptyOutput"))
	}
	return made
}

// fields returns `result` by name.
func (r *Run) fields(made Product) map[string]any {
	fields := map[string]any{"text": made.Text}
	for i, value := range made.values {
		fields[r.Job.Output[i]] = value
	}
	return fields
}
