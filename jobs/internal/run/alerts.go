package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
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
func alertKeys(ctx context.Context, r *Run, v *variables, holds bool) ([]string, ending) {
	switch {
	case r.Job.Spec.Alert == nil:
		return nil, ending{}
	case r.Job.AlertKey == nil:
		return []string{""}, ending{}
	}
	value, err := valueOf(ctx, r.Job.AlertKey, v.before())
	if err == nil {
		return []string{keyText(r, value)}, ending{}
	}
	if holds || ctx.Err() != nil {
		return nil, badExpression(ctx, r, "alert.key", err)
	}
	var keys []string
	if !r.Job.AlertKey.Uses("event") && !v.anyFailed() {
		for _, a := range r.Past.Alerts {
			keys = append(keys, a.Key)
		}
	}
	return keys, ending{}
}

// unreadSource returns a source without which a false `when` says nothing of the job's alerts, or nil.
// With onError = "ignore", a failure is itself what the job looks at.
func unreadSource(r *Run, seen []*source.Assessed) *source.Assessed {
	if len(r.Past.Alerts) == 0 || r.Job.When == nil {
		return nil
	}
	for _, look := range seen {
		if look.Err != nil && look.Spec.OnError == manifest.Warn && r.Job.When.Uses(look.Name) {
			return look
		}
	}
	return nil
}

// explainClearing says what a false `when` does to an open alert. For any other it is zero.
func explainClearing(r *Run, change delivery.AlertChange, a store.Alert) message.Message {
	switch {
	case change == delivery.AlertClears:
		endsAt := cmp.Or(a.ClearSince, r.Now).Add(r.Job.Spec.Alert.ClearAfter.Std())
		return message.New("run.alertClears", "until", r.stamp(endsAt))
	case change == delivery.AlertEnds && a.Post != 0:
		return message.New("run.alertEnds")
	}
	return message.Message{}
}

func keyText(r *Run, value any) string {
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
func withAlert(r *Run, past delivery.Past, key string) delivery.Past {
	found, exists := alert.Find(r.Past.Alerts, key)
	found.Key = key
	past.Alert, past.OtherAlerts = found, len(r.Past.Alerts)
	if exists {
		past.OtherAlerts--
	}
	return past
}

// alertStep returns a change to an alert, with the text to post if it ends an open one.
// If `resolved` cannot be filled in, the alert still ends, with the default text and the error.
func alertStep(ctx context.Context, r *Run, v *variables, a store.Alert, change delivery.AlertChange) alert.Step {
	step := alert.Step{Key: a.Key, Change: change}
	if change != delivery.AlertEnds || a.Post == 0 {
		return step
	}
	lasted := alert.Lasted(a, r.moment())
	over := message.New("alert.resolved", "lasted", message.Length(lasted))
	if r.Job.Resolved != nil {
		about := scope.Alert{Key: a.Key, Since: a.Since.In(r.Job.Zone), Duration: lasted}
		text, _, err := r.Job.Resolved.Fill(ctx, v.builtIn.With(r.Job.ResolvedEnv, v.own, scope.Values{"alert": about}), nil)
		if err != nil {
			over = message.Lines(over, badExpression(ctx, r, "alert.resolved", err).verdict.Detail.Message)
		} else if strings.TrimSpace(text) != "" {
			over = message.Quote(r.postable(text))
		}
	}
	step.Resolved = r.Snapshot.Say(over)
	return step
}
