package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// longestKey is where an alert's key is cut, in bytes. A digest then stands for the rest.
const longestKey = 200

// alertKeys returns the keys of the alerts that this look is about, which is usually one.
// Where `when` is false, the key may have no value, as when it names the first of no failing
// hosts. The look is then about all of the job's alerts. If the key comes from an event that
// this run lacks, or a source has failed, it is about none.
func (r *Run) alertKeys(ctx context.Context, seen Observation, holds bool) ([]string, ending) {
	switch {
	case r.Job.Spec.Alert == nil:
		return nil, ending{}
	case r.Job.AlertKey == nil:
		return []string{""}, ending{}
	}
	value, err := evalKey(ctx, r.Job.AlertKey, r.env(seen))
	if err == nil {
		return []string{r.keyText(value)}, ending{}
	}
	if holds || ctx.Err() != nil {
		return nil, r.badExpression(ctx, "alert.key", err)
	}
	var keys []string
	if !r.Job.AlertKey.Uses("event") && !seen.failed() {
		for _, a := range r.past.alerts {
			keys = append(keys, a.Key)
		}
	}
	return keys, ending{}
}

// unreadSource returns a source without which a false `when` says nothing of the job's alerts, or nil.
// With onError = "ignore", a failure is itself what the job looks at.
func (r *Run) unreadSource(seen Observation) *source.Assessed {
	if len(r.past.alerts) == 0 || r.Job.When == nil {
		return nil
	}
	for _, reading := range seen {
		if reading.Err != nil && reading.Spec.OnError == manifest.Warn && r.Job.When.Uses(reading.Name) {
			return reading
		}
	}
	return nil
}

// explainClearing says what a false `when` does to an open alert. For any other it is zero.
func (r *Run) explainClearing(change delivery.AlertChange, a store.Alert) message.Message {
	switch {
	case change == delivery.AlertClears:
		endsAt := cmp.Or(a.ClearSince, r.Vars.Now).Add(r.Job.Spec.Alert.ClearAfter.Std())
		return message.New("run.alertClears", "until", r.stamp(endsAt))
	case change == delivery.AlertEnds && a.Post != 0:
		return message.New("run.alertEnds")
	}
	return message.Message{}
}

// evalKey evaluates an expression that must have a value.
func evalKey(ctx context.Context, e *cond.Expr, env any) (any, error) {
	value, err := e.EvalContext(ctx, env)
	if err == nil && value == nil {
		err = message.Error("run.noValue", "expression", e)
	}
	return value, err
}

func (r *Run) keyText(value any) string {
	text, isText := value.(string)
	if !isText {
		text = cond.Format(value)
	}
	text = r.Snapshot.Env.Redact(strings.ReplaceAll(text, "\x00", ""))
	if len(text) > longestKey {
		text = fmt.Sprintf("%s…%.4x", text[:longestKey], sha256.Sum256([]byte(text)))
	}
	return strings.ToValidUTF8(text, "")
}

// withAlert returns the past as it bears on the alert with this key.
func (r *Run) withAlert(past delivery.Past, key string) delivery.Past {
	found, exists := alert.Find(r.past.alerts, key)
	found.Key = key
	past.Alert, past.OtherAlerts = found, len(r.past.alerts)
	if exists {
		past.OtherAlerts--
	}
	return past
}

// alertStep returns a change to an alert, with the text to post if it ends an open one.
// If `resolved` cannot be filled in, the alert still ends, with the default text and the error.
func (r *Run) alertStep(ctx context.Context, seen Observation, a store.Alert, change delivery.AlertChange) alert.Step {
	step := alert.Step{Key: a.Key, Change: change}
	if change != delivery.AlertEnds || a.Post == 0 {
		return step
	}
	lasted := alert.Lasted(a, r.moment())
	over := message.New("alert.resolved", "lasted", message.Length(lasted))
	if r.Job.Resolved != nil {
		about := scope.Alert{Key: a.Key, Since: a.Since.In(r.Job.Zone), Duration: lasted}
		text, _, err := r.Job.Resolved.Fill(ctx, r.Vars.With(r.Job.ResolvedEnv, append(r.variables(seen), about)...), nil)
		if err != nil {
			over = message.Lines(over, r.badExpression(ctx, "alert.resolved", err).verdict.Detail.Message)
		} else if strings.TrimSpace(text) != "" {
			over = message.Quote(r.postable(text))
		}
	}
	step.Resolved = r.Snapshot.Say(over)
	return step
}

// commitAlerts stores what the look did to the alerts. opening is the run's post, or 0.
func (r *Run) commitAlerts(w *store.Tx, result Result, opening int64, now time.Time) {
	if r.Job.Spec.Alert == nil || result.Outcome == record.Failed {
		return
	}
	for _, step := range result.gate.alerts {
		if opening != 0 { // The gate could not know that the payload would have something to post.
			step.Change = delivery.AlertOpens
		}
		alert.Apply(w, r.Snapshot, r.Job.ID, step, opening, r.moment())
	}
	if result.Reason == record.AlertLimit && w.Mark(store.Mark{Kind: store.AlertLimitMark, Job: r.Job.ID, Key: "limit"}, now, now.Add(24*time.Hour)) {
		r.tell(w, message.New("notice.alertLimit", "job", r.Job.ID, "most", delivery.MaxAlerts), now)
	}
}
