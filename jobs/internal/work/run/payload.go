package run

import (
	"context"
	"errors"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/language/source"
	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// longestPost is where a post is cut, in bytes. It is some twenty Slack messages.
const longestPost = 256 << 10

// carryOut does what the payload says, and leaves its text in the result.
func (r *Run) carryOut(ctx context.Context) {
	switch spec := r.Job.Spec; {
	case spec.Payload.Kind == manifest.Message:
		r.say()
	case spec.Payload.Kind == manifest.Command:
		r.execute(ctx)
	case spec.Payload.Kind == manifest.Heartbeat && !r.worthABeat():
		r.handled = true
		r.silent(record.Empty, "there is nothing to check: prompts/"+spec.Payload.File+" lists nothing, no event is queued, and no open watch could be looked into")
	case spec.WakeMode == manifest.WakeNextHeartbeat && !r.resumed():
		r.queue()
	default:
		r.think(ctx)
	}
}

// succeed takes the payload's text.
func (r *Run) succeed(text string) {
	r.Text = r.Snapshot.Env.Hide(strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	if len(r.Text) > longestPost {
		r.Text = strings.ToValidUTF8(r.Text[:longestPost], "") + "\n\n" + prompts.Phrase("cut")
	}
	r.Succeeded, r.handled = true, true
}

func (r *Run) say() {
	text, err := r.Job.Text.Render(r.env(), nil)
	if err != nil {
		r.failCondition("payload.text", err)
	} else if r.succeed(text); strings.TrimSpace(text) == "" {
		r.silent(record.Empty, "the text came out empty")
	}
}

// Command returns what a job with a command payload runs.
func Command(snapshot *workspace.Snapshot, job *workspace.Job) proc.Command {
	p := job.Spec.Payload
	return proc.Command{Argv: p.Run, Dir: source.Path(snapshot.Dir, p.Cwd), Env: snapshot.Env.ForCommand(p.Env)}
}

func (r *Run) execute(ctx context.Context) {
	result, err := r.Exec(ctx, Command(r.Snapshot, r.Job))
	if err != nil {
		r.Text = agent.Clip(r.Snapshot.Env.Hide(result.Stdout), agent.ResultTokens)
		r.fail(ctx, record.Command, err)
	} else if r.succeed(result.Stdout); strings.TrimSpace(result.Stdout) == "" {
		r.silent(record.Empty, "the command printed nothing")
	}
}

func (r *Run) worthABeat() bool {
	canLook := len(r.Job.Sources) > 0 || len(r.Job.Spec.Payload.Tools) > 0
	return len(r.queued) > 0 || r.Job.Checklist != "" || r.Job.Spec.Memory && len(r.watches) > 0 && canLook
}

// queue leaves the event, with what its sources gave, for the next beat.
func (r *Run) queue() {
	text, err := r.instructions()
	if err != nil {
		r.failCondition("payload.text", err)
		return
	}
	seen, _ := r.sightings(context.Background(), false) // nothing is condensed, so nothing fails
	r.Text, r.handled = r.Snapshot.Env.Hide(agent.Join(text, seen, r.event())), true
	r.Verdict = record.Pending.Because(record.Heartbeat, "it waits for the next beat of "+r.Snapshot.Heartbeat(r.Job.Owner).ID)
}

func (r *Run) think(ctx context.Context) {
	turn, kit, err := r.turn(ctx)
	if r.Outcome != "" {
		return
	}
	var answer agent.Answer
	if err == nil {
		answer, err = turn.Run(ctx, r.Model)
		failure, _ := errors.AsType[*fault.Error](err)
		r.stumbled = failure != nil && failure.Rejected
	}
	if err != nil {
		r.fail(ctx, record.Model, err)
		return
	}
	text, silent := agent.Silence(answer.Text)
	r.succeed(text)
	r.staged, r.values = kit.Staged, answer.Values
	for i, value := range r.values {
		if text, ok := value.(string); ok {
			r.values[i] = r.Snapshot.Env.Hide(text)
		}
	}
	if silent || answer.Reported && !answer.Notify {
		detail := "the model had nothing to tell"
		if r.Text != "" {
			detail += ": " + agent.Clip(r.Text, 100)
		}
		r.silent(record.Model, detail)
	}
}
