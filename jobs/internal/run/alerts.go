package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// longestKey is where an alert's key is cut, in bytes. A digest then stands for the rest.
const longestKey = 200

// itemsOf returns the variables for each item of alert.each. Where there is none to judge, it returns v, and the run's ending.
func itemsOf(ctx context.Context, r *Run, v *variables) ([]*variables, ending) {
	value, err := valueOf(ctx, r.Job.AlertEach.Noting(v.gaps), v.builtIn.With(r.Job.EachEnv, v.values))
	list := reflect.ValueOf(value)
	probeFailure := sourceFailure(ctx, r, v, r.Job.Probes)
	holds := func(item *variables) bool {
		holds, _ := r.Job.When.BoolContext(ctx, item.before()) // The gate reports an error.
		return holds
	}
	switch {
	case err != nil && probeFailure.ends():
		return []*variables{v}, probeFailure
	case err != nil && ctx.Err() == nil && (v.anyFailed() || r.Record.Event == "" && comesFromEvent(r.Job.AlertEach)):
		return []*variables{v}, silent(record.When, message.New("run.noList", "error", err))
	case err != nil:
	case list.Kind() != reflect.Slice:
		err = message.Error("run.notAList", "value", agent.Clip(cond.Format(value), 50))
	case list.Len() > delivery.MaxItems:
		err = message.Error("run.longList", "count", list.Len(), "most", delivery.MaxItems)
	}
	if err != nil {
		return []*variables{v}, badExpression(ctx, r, "alert.each", err)
	}
	var items []*variables
	keys := map[string]int{}
	for i := range list.Len() {
		item := *v
		item.values, item.isItem = maps.Clone(v.values), true
		item.values["item"] = list.Index(i).Interface()
		item.key, item.keyErr = keyOf(ctx, r, &item)
		switch earlier, taken := keys[item.key]; {
		case r.OnlyKey != nil && *r.OnlyKey != item.key:
		case item.keyErr != nil:
			item.key, items = "#"+strconv.Itoa(i+1), append(items, &item)
		case !taken:
			keys[item.key], items = len(items), append(items, &item)
		case !holds(items[earlier]): // Of the items that share a key, one for which `when` holds is the one that counts.
			items[earlier] = &item
		}
	}
	if probeFailure.ends() && !slices.ContainsFunc(items, holds) { // It is excused only if it is what an alert is for.
		return []*variables{v}, probeFailure
	}
	if items == nil {
		v.noItems = true
		return []*variables{v}, ending{}
	}
	return items, ending{}
}

// badItem is an item of alert.each for which an expression has failed. Its alert stays as it is.
type badItem struct {
	// key is the item's place in the list, such as #3, if it has no key.
	key string
	finding
}

// comesFromEvent reports whether an expression reads what a sender chose to mention, and not how everything stands.
func comesFromEvent(e *cond.Expr) bool {
	return e != nil && (e.Uses("event") || e.Uses("job.lastEvent"))
}

func keyOf(ctx context.Context, r *Run, v *variables) (string, error) {
	if r.Job.AlertKey != nil {
		value, err := valueOf(ctx, r.Job.AlertKey, v.before())
		return keyText(r, value), err
	}
	if !v.isItem {
		return "", nil
	}
	if kind := reflect.ValueOf(v.values["item"]).Kind(); kind == reflect.Map || kind == reflect.Struct {
		return "", message.Error("run.itemNeedsKey")
	}
	return keyText(r, v.values["item"]), nil
}

// alertKeys returns the keys of the alerts that a look is about. Where `when` is false that is all of the job's,
// unless the key comes from an event or an item: then it is that one, or none if the key has no value.
func alertKeys(ctx context.Context, r *Run, v *variables, holds bool) (keys []string, end ending) {
	switch {
	case r.Job.Spec.Alert == nil || v.noItems:
		return nil, ending{}
	case v.isItem:
		return []string{v.key}, ending{}
	case !holds && !comesFromEvent(r.Job.AlertKey):
		for _, a := range r.Past.Alerts {
			keys = append(keys, a.Key)
		}
		return keys, ending{}
	}
	key, err := keyOf(ctx, r, v)
	switch {
	case err == nil:
		return []string{key}, ending{}
	case holds || ctx.Err() != nil:
		return nil, badExpression(ctx, r, "alert.key", err)
	}
	return nil, ending{}
}

// leftoverSteps clears the alerts whose items have gone, and those whose keys an earlier manifest made in another way.
func leftoverSteps(ctx context.Context, r *Run, v *variables, findings []finding, bad []badItem) (steps []alert.Step) {
	if len(r.Past.Alerts) == 0 || v.anyFailed() {
		return nil
	}
	touched, holds, reopened := map[string]bool{}, false, false
	for _, item := range bad {
		touched[item.key] = true
	}
	for _, f := range findings {
		for _, step := range f.gate.alerts {
			touched[step.Key] = true
		}
		holds, reopened = holds || f.end.verdict.Reason != record.When, reopened || f.address.post != nil
	}
	listsAll := r.Job.AlertEach != nil && !comesFromEvent(r.Job.AlertEach)
	for _, a := range r.Past.Alerts {
		stranded := a.Rule != "" && a.Rule != r.Job.AlertRule()
		switch {
		case touched[a.Key], r.OnlyKey != nil && *r.OnlyKey != a.Key:
		case stranded && reopened:
			steps = append(steps, alert.Step{Key: a.Key, Change: delivery.AlertEnds})
		case stranded && !holds, listsAll && !stranded:
			step := alertStep(ctx, r, v, a, delivery.Decide(delivery.RulesOf(r.Job), delivery.Past{Alert: a}, delivery.Finding{}, r.Now))
			step.Rule = a.Rule
			steps = append(steps, step)
		}
	}
	return steps
}

// hasNews reports whether an open alert has anything new: news that `when` waits for, or an event unlike its last.
func hasNews(r *Run, v *variables, a store.Alert) bool {
	if r.Record.Event != "" && r.Record.Trigger != record.ByTimer && a.Seen != eventDigest(r, v) {
		return true
	}
	return slices.ContainsFunc(v.seen, func(look *source.Assessed) bool {
		reads := func(field string) bool {
			return r.Job.When.Uses(look.Name+"."+field) || r.Job.AlertEach != nil && r.Job.AlertEach.Uses(look.Name+"."+field)
		}
		return len(look.New) > 0 && reads("new") || look.Changed() && slices.ContainsFunc([]string{"changed", "added", "removed", "diff"}, reads)
	})
}

// eventDigest stands for what the run's event says of an alert. It is empty with no event.
func eventDigest(r *Run, v *variables) string {
	switch {
	case r.Record.Event == "":
		return ""
	case v.isItem:
		return reuse.Fingerprint(v.values["item"])
	}
	return reuse.Fingerprint(v.builtIn.Event)
}

// withoutModel stands in for the product of an alert's model when the budget is spent. An open one stays as it is.
func withoutModel(r *Run, g gate) Product {
	if g.past.Alert.IsOpen() {
		return Product{ending: silent(record.AlertOpen, message.New("run.alertOpen", "since", r.stamp(g.past.Alert.Since)))}
	}
	name := strings.TrimSpace(cmp.Or(r.Job.Spec.Description, r.Job.ID) + " " + g.past.Alert.Key)
	made := finished(r, r.Snapshot.Say(message.New("alert.withoutModel", "alert", name, "condition", message.Clauses(g.conditions...))))
	made.overBudget, made.staged.State = true, r.Past.Progress.State
	return made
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
func explainClearing(r *Run, decision delivery.Decision, a store.Alert) message.Message {
	switch {
	case decision.Alert == delivery.AlertClears:
		return message.New("run.alertClears", "until", r.stamp(decision.Until))
	case decision.Alert == delivery.AlertEnds && a.Post != 0:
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
	past.Alert, past.OtherAlerts, past.Muted = found, len(r.Past.Alerts), r.Owner.Mutes.Of(key).Until(r.Now)
	if exists {
		past.OtherAlerts--
	}
	return past
}

// alertStep returns a change to an alert, with the text to post if it ends an open one.
// If `resolved` cannot be filled in, the alert still ends, with the default text and the error.
func alertStep(ctx context.Context, r *Run, v *variables, a store.Alert, decision delivery.Decision) alert.Step {
	step := alert.Step{Key: a.Key, Change: decision.Alert}
	step.Rule, step.Seen = r.Job.AlertRule(), eventDigest(r, v)
	// No look may come to end a wait that an event has begun, or a mute.
	if r.Record.Event != "" || decision.Reason == record.Muted || r.Record.Trigger == record.ByTimer {
		step.Wake, step.Event = decision.Until, r.Record.Event
	}
	if step.Change != delivery.AlertEnds || a.Post == 0 {
		return step
	}
	lasted := alert.Lasted(a, r.moment())
	over := message.New("alert.resolved", "lasted", message.Length(lasted))
	if r.Job.Resolved != nil {
		about := scope.Alert{Key: a.Key, Since: a.Since.In(r.Job.Zone), Duration: lasted}
		text, _, err := r.Job.Resolved.Fill(ctx, v.builtIn.With(r.Job.ResolvedEnv, v.values, scope.Values{"alert": about}), nil)
		if err != nil {
			over = message.Lines(over, badExpression(ctx, r, "alert.resolved", err).verdict.Detail.Message)
		} else if strings.TrimSpace(text) != "" {
			over = message.Quote(r.postable(text))
		}
	}
	step.Resolved = r.Snapshot.Say(over)
	return step
}
