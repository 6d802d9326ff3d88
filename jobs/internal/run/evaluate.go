package run

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// Evaluate takes a run through its stages, until one ends it. It stores nothing.
//
//	assess   What is news in each look?                            variables.go
//	check    Could the sources be read? What numbers are tracked?  check.go
//	gate     Does `when` hold, and could a post go out?            gate.go
//	assign   What is the payload to work on?                       heartbeat.go
//	produce  What does the payload make of it?                     payload.go
//	address  Is that posted, where and when?                       address.go
//
// With alert.each, the stages from the gate on are gone through for each item.
// The rules of the gate and of the address, quiet hours among them, are all in delivery.Decide.
func Evaluate(ctx context.Context, r *Run, deps Deps) Result {
	v := assess(ctx, r)
	result := Result{Seen: v.seen}
	var stopped ending
	subjects := []*variables{v}
	if result.Tracked, stopped = check(ctx, r, v); !stopped.ends() && r.Job.AlertEach != nil {
		subjects, stopped = itemsOf(ctx, r, v)
	}
	for _, subject := range subjects {
		f := judge(ctx, r, deps, subject, stopped, &result.Trace)
		if subject.isItem && f.end.verdict.Reason == record.Condition {
			result.badItems = append(result.badItems, badItem{subject.key, f})
			continue
		}
		result.findings = append(result.findings, f)
		if f.end.err != nil {
			break
		}
	}
	if len(result.findings) == 0 { // What fails for every item is a fault of the job's.
		result.findings, result.badItems = []finding{result.badItems[0].finding}, nil
	}
	result.finding = slices.MaxFunc(result.findings, func(a, b finding) int { return a.weight() - b.weight() })
	if !stopped.ends() && result.end.err == nil {
		result.leftovers = leftoverSteps(ctx, r, v, result.findings, result.badItems)
	}
	return conclude(r, v, result)
}

// finding is what the stages from the gate on have made of the run, or of one item. Those that were not reached are zero.
type finding struct {
	gate    gate
	work    assignment
	Product Product
	address destination
	end     ending
}

// judge goes through the stages from the gate on. stopped is how an earlier one has ended the job's own work, if it has.
func judge(ctx context.Context, r *Run, deps Deps, v *variables, stopped ending, trace *Trace) finding {
	if v.keyErr != nil {
		return finding{end: badExpression(ctx, r, "alert.key", v.keyErr)}
	}
	f := finding{gate: gate{ending: stopped}}
	if !stopped.ends() {
		f.gate = passGate(ctx, r, v)
	}
	f.end = f.gate.ending
	work, hasWork := assign(r, v, f.gate)
	if !hasWork {
		return f
	}
	f.work, f.Product = work, payloadOf(r).produce(ctx, r, deps, work, trace)
	if f.Product.overBudget && r.Job.Spec.Alert != nil {
		f.Product = withoutModel(r, f.gate)
	}
	if f.end = f.Product.ending; !f.end.ends() {
		f.address = address(ctx, r, work, f.gate, f.Product)
		f.end = f.address.ending
	}
	return f
}

// weight says which of several findings speaks for the run.
func (f finding) weight() int {
	switch {
	case f.end.err != nil:
		return 4
	case f.address.post != nil:
		return 3
	case f.Product.done:
		return 2
	case f.end.verdict.Reason != record.When:
		return 1
	}
	return 0
}

// Assess is Evaluate's first stage alone, for someone who only wants to see what the sources give.
func Assess(ctx context.Context, r *Run) []*source.Assessed { return assess(ctx, r).seen }

// Preview carries out the payload whatever the gate would say, for a dry run whose Deps only note what they are given.
func Preview(ctx context.Context, r *Run, deps Deps) {
	forced := *r
	forced.Record.Forced = true
	v := assess(ctx, &forced)
	if r.Job.AlertEach != nil {
		items, _ := itemsOf(ctx, &forced, v)
		v = items[0]
	}
	work, _ := assign(&forced, v, gate{})
	payloadOf(&forced).produce(ctx, &forced, deps, work, &Trace{})
}

// Result is what a run has come to. The stages that it did not reach are zero.
type Result struct {
	record.Verdict
	// Err is why the run failed or was skipped.
	Err error
	// Conditions explains each one that was tested, in order, and each hole in a text.
	Conditions []message.Message
	// Warnings are what the owner is to hear of, unless they have.
	Warnings []record.Warning
	Trace    Trace

	Seen []*source.Assessed
	// Tracked has the numbers that this look gave for [track], by name.
	Tracked map[string]float64
	// finding speaks for the run. With alert.each it is one of several findings.
	finding
	findings []finding
	// badItems are set aside, so that they do not keep the others from their alerts.
	badItems []badItem
	// leftovers are the steps of the alerts that no finding is about.
	leftovers []alert.Step
	// failingReads is the next value of Progress.FailingReads.
	failingReads map[string]int
}

// AsDelivered returns the verdict, with a post that is ready to be sent taken for one that has arrived.
func (result Result) AsDelivered() record.Verdict {
	verdict := result.Verdict
	if verdict.Outcome == record.Pending && verdict.Reason == record.Delivery {
		verdict.Outcome, verdict.Reason = record.Posted, ""
	}
	return verdict
}

// counts reports whether what the payload did is kept. It is not after a failure,
// nor after a cooldown, in which the payload ran only to see whether its result was urgent.
func (result Result) counts() bool {
	return result.Outcome != record.Failed && result.Reason != record.Cooldown
}

// succeeded reports whether the payload was carried out, and that counts.
func (result Result) succeeded() bool { return result.Product.done && result.counts() }

// handlesNews reports whether what the sources showed has been dealt with.
func (result Result) handlesNews() bool {
	return result.work.own && result.Product.takesNews && result.counts()
}

// Spoke reports whether the run has added to its session, or to what its owner can recall.
func (result Result) Spoke() bool {
	return result.succeeded() && result.Reason != record.Model && result.Reason != record.Unchanged && result.Reason != record.AlertOpen
}

// Posts returns the posts that the run makes, at once or after a hold.
func (result Result) Posts() (posts []store.Post) {
	for _, f := range result.findings {
		if f.address.post != nil && result.Err == nil {
			p := *f.address.post
			if p.Kind == store.WebhookPost {
				p.Text = f.Product.Text
			}
			posts = append(posts, p)
		}
	}
	return posts
}

// text returns what the run has to say, for its record. An open alert says nothing again.
func (result Result) text() string {
	var texts []string
	for _, f := range result.findings {
		if f.Product.Text != "" && f.end.verdict.Reason != record.AlertOpen {
			texts = append(texts, f.Product.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Shown returns all that a model was given of the run's sources and its event, if it has answered.
func (result Result) Shown() string {
	var shown []string
	for _, f := range result.findings {
		shown = append(shown, f.Product.asked)
	}
	return agent.Join(shown...)
}

// ByContent reports whether the run has failed on what it was given, so that another try with the same would too.
func (result Result) ByContent() bool {
	return result.Reason == record.Condition || result.Product.rejected
}

// conclude gives a result its verdict, with all that helps to understand it.
func conclude(r *Run, v *variables, result Result) Result {
	end := result.end
	result.Verdict, result.Err = end.verdict, end.err
	result.Conditions = slices.Concat(result.gate.conditions, result.address.conditions, result.Product.holes)
	result.failingReads, result.Warnings = warningsOf(r, v, result)

	explanation := []message.Message{end.verdict.Detail.Message}
	if result.Outcome == record.Pending && result.Reason != record.Heartbeat {
		explanation = append(explanation, whyItPosts(r, result))
	}
	explanation = append(explanation, result.Product.holes...)
	for _, look := range result.Seen {
		if remarks := look.Remarks(); len(remarks) > 0 {
			explanation = append(explanation, message.New("reading.ofSource", "name", look.Name, "what", message.Clauses(remarks...)))
		}
	}
	explanation = append(explanation, result.Product.remarks...)
	for _, warning := range result.Warnings {
		explanation = append(explanation, warning.Message)
	}
	if end.err != nil && r.Record.Event != "" { // Otherwise nothing would be left of the event.
		const keptTokens = 500
		explanation = append(explanation, message.New("run.itsEvent", "event", agent.Clip(r.Record.Event, keptTokens)))
	}
	result.Detail.Message = r.Snapshot.Env.RedactMessage(message.Clauses(explanation...))
	return result
}

func whyItPosts(r *Run, result Result) message.Message {
	tested := slices.Concat(result.gate.conditions, result.address.conditions)
	if stopped := result.gate.ending; stopped.err != nil {
		tested = append(tested, message.New("run.onlyEvents", "error", stopped.err))
	}
	switch {
	case len(tested) > 0:
		return message.Clauses(tested...)
	case r.Job.When != nil && r.Record.Forced:
		return message.New("run.forced")
	case r.Job.Spec.Payload.Kind.UsesModel():
		return message.New("run.modelSpoke")
	}
	return message.New("run.noCondition")
}

// Interrupted stands in for Evaluate when an earlier attempt was cut off and must not be repeated.
func Interrupted(cause, hint message.Message) Result {
	err := fault.New(cause, hint)
	return Result{Verdict: record.Failed.For(record.Interrupted, err.Message()), Err: err}
}
