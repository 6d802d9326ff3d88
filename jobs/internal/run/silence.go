package run

import (
	"encoding/json"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// This file is a run's side of `reuse`.

func (r *Run) loadSilence(db *store.Reader) (silence *reuse.Silence) {
	if r.Job.Spec.Reuse > 0 {
		_ = json.Unmarshal(db.Silence(r.Job.ID), &silence) // It stays nil if there is none.
	}
	return silence
}

// fingerprint stands for all that the model is given but the time of day. It is empty
// for a run whose silence is never reused: an event is news each time that it comes.
func (r *Run) fingerprint(work assignment, turn agent.Turn, p prompt) string {
	if r.Job.Spec.Reuse == 0 || r.Record.Event != "" || len(work.events) > 0 || r.isReleasedEvent() {
		return ""
	}
	request := turn.Request()
	return reuse.Fingerprint(r.Job.OwnInputs(), r.Job.Models[0].ID, request.Messages[0].Text, request.Tools, p.background, p.sources, p.task)
}

// reusable returns what a silent turn rested on, or nil if it may not stand in for later ones.
func (r *Run) reusable(fingerprint string, recording *reuse.Recording, answer agent.Answer, made Product) *reuse.Silence {
	now := r.Vars.Now
	calls, repeatable := recording.Calls()
	said, err := answer.Until.Time(now)
	if fingerprint == "" || !repeatable || err != nil {
		return nil
	}
	until := reuse.Ends(r.moment().In(r.Job.Zone), r.Job.Spec.Reuse.Std(), said)
	return &reuse.Silence{Prompt: fingerprint, Calls: calls, Since: now, Until: until, Text: made.Text, Values: made.values}
}

// reused is the product of a run that needed no model.
func (r *Run) reused(silence reuse.Silence) Product {
	subjects := []message.Message{message.New("run.thePrompt")}
	for _, subject := range silence.Subjects() {
		subjects = append(subjects, message.Quote(subject))
	}
	made := r.finished(silence.Text)
	made.values, made.silence = silence.Values, &silence
	made.staged.State = r.past.progress.State
	made.ending = silent(record.Unchanged,
		message.New("run.unchanged", "since", r.stamp(silence.Since), "subjects", message.List(subjects...), "until", r.stamp(silence.Until)))
	return made
}

// commitSilence keeps a silence for later runs. Any other turn of the model ends the one that was kept.
func (r *Run) commitSilence(w *store.Tx, result Result) {
	reachedPayload := result.work.own || len(result.work.events) > 0
	switch {
	case !reachedPayload || result.Reason == record.Unchanged:
	case result.Product.silence != nil:
		stored, _ := json.Marshal(result.Product.silence) // It is made of texts, times and values from JSON.
		w.SaveSilence(r.Job.ID, stored)
	case r.past.silence != nil:
		w.SaveSilence(r.Job.ID, nil)
	}
}
