package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// This file is a run's side of `reuse`.

// silenceFingerprint stands for all that the model is given but the time of day and noise. It is
// empty for a run whose silence is never reused: an event is news each time that it comes.
func silenceFingerprint(r *Run, work assignment, system string, p prompt) string {
	if r.Job.Spec.Reuse == 0 || work.isItem || r.Record.Event != "" || len(work.events) > 0 || r.isReleasedEvent() {
		return ""
	}
	var material []string
	for _, s := range p.material {
		material = append(material, cmp.Or(s.digest, s.text))
	}
	return reuse.Fingerprint(r.Job.OwnInputs(), r.Job.Models[0].ID, system, p.background, material, p.task)
}

// standingSilence makes an earlier silence's calls again, and returns the job's silences if one of them stands.
func (c *consultation) standingSilence(ctx context.Context, work assignment, tools []agent.Tool, fingerprint string) *reuse.Memory {
	r := c.run
	if fingerprint == "" || r.Record.Forced || owesReview(r, work) {
		return nil
	}
	return r.Past.Silences.Standing(fingerprint, r.Now, func(call reuse.Call) string { return c.reads.Repeat(ctx, tools, call) })
}

// silencesAfter returns the job's silences with a silent turn's own, or nil if that may not stand in for later ones.
func silencesAfter(r *Run, fingerprint string, reply Reply, made Product) *reuse.Memory {
	said, err := reply.Answer.Until.Time(r.Now)
	if fingerprint == "" || !reply.Repeatable || err != nil {
		return nil
	}
	until := reuse.Ends(r.moment().In(r.Job.Zone), r.Job.Spec.Reuse.Std(), said)
	return r.Past.Silences.After(reuse.Silence{Prompt: fingerprint, Calls: reply.Calls, Since: r.Now, Until: until, Text: made.Text, Values: made.values})
}

// replyOf returns a silence as the reply that it stands in for.
func replyOf(prompt string, s reuse.Silence, staged tool.Staged) Reply {
	answer := agent.Answer{Text: s.Text, Reported: true, Values: s.Values, Until: agent.Until(s.Until.Format(time.RFC3339))}
	return Reply{Prompt: prompt, Answer: answer, Staged: staged, Calls: s.Calls, Repeatable: true}
}

// reused is the product of a run that needed no model.
func reused(r *Run, silences *reuse.Memory) Product {
	subjects := []message.Message{message.New("run.thePrompt")}
	for _, call := range silences.Calls {
		if subject := message.Quote(call.Subject()); !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	made := finished(r, silences.Text)
	made.values, made.silences = silences.Values, silences
	made.staged.State = r.Past.Progress.State
	made.ending = silent(record.Unchanged,
		message.New("run.unchanged", "since", r.stamp(silences.Since), "subjects", message.List(subjects...), "until", r.stamp(silences.Until)))
	return made
}
