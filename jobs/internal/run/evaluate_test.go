package run_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

const (
	says      = "payload = { kind = \"message\", text = \"Disk at {{ s.json.used }}%.\" }\n"
	asks      = "payload = { kind = \"agentTurn\", message = \"Is the disk well?\" }\n"
	runs      = "payload = { kind = \"command\", run = \"df\" }\n"
	alerts    = says + "when = \"s.json.used > 90\"\nalert.repeat = \"1h\"\n"
	eachMount = `payload = { kind = "message", text = "{{ item }} is full." }
alert.each = "s.json.mounts"
when = 'item != "/tmp"'
`
)

func noon() time.Time { return time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC) }

// evaluation is a run of a job whose source s shows a disk that is 95% full.
type evaluation struct {
	manifest string
	// change, unless nil, alters the inputs. reply is what the model or the command gives.
	change func(*run.Inputs)
	reply  string
	want   outcome
}

type outcome struct {
	Label string
	Posts []string
	// Calls counts those of the model and of the command.
	Calls int
}

func evaluations() map[string]evaluation {
	unreadable := func(in *run.Inputs) { in.Looks["s"] = source.Look{}.Failing(errors.New("no route")) }
	posted := outcome{Label: "posted", Posts: []string{"Disk at 95%."}}
	held := func(label string) outcome { return outcome{Label: label, Posts: posted.Posts} }
	quiet := func(in *run.Inputs) { in.Owner.QuietUntil = noon().Add(time.Hour) }
	muted := func(in *run.Inputs) { in.Owner.Mutes = store.Mutes{{From: noon(), Until: noon().Add(time.Hour)}} }
	return map[string]evaluation{
		"a failed look costs nothing": {manifest: asks, change: unreadable, want: outcome{Label: "failed/source"}},
		"a false when costs nothing":  {manifest: asks + `when = "s.json.used > 99"`, want: outcome{Label: "silent/when"}},
		"a forced run passes when":    {manifest: says + `when = "s.json.used > 99"`, change: func(in *run.Inputs) { in.Record.Forced = true }, want: posted},
		"a when that cannot be told":  {manifest: asks + `when = "s.json.mounts > 1"`, want: outcome{Label: "failed/condition"}},
		"a cooldown costs nothing": {
			manifest: asks + `delivery.cooldown = "1h"`, change: func(in *run.Inputs) { in.Past.Progress.LastPost = noon().Add(-time.Minute) },
			want: outcome{Label: "silent/cooldown"},
		},
		"a message":              {manifest: says, want: posted},
		"a model that speaks":    {manifest: asks, reply: "It is full.", want: outcome{"posted", []string{"It is full."}, 1}},
		"a model that is silent": {manifest: asks, reply: "NO_REPLY", want: outcome{Label: "silent/model", Calls: 1}},
		"a command's secret":     {manifest: runs, reply: "key " + workspacetest.Secret + "\n", want: outcome{"posted", []string{"key " + secret.Redacted}, 1}},
		"a command that is mute": {manifest: runs, reply: "\n", want: outcome{Label: "silent/empty", Calls: 1}},
		"a false postWhen":       {manifest: runs + `postWhen = 'result.text != "ok"'`, reply: "ok", want: outcome{Label: "silent/postWhen", Calls: 1}},
		"a quiet holds a post":   {manifest: says, change: quiet, want: held("pending/quietHours")},
		"but no urgent one":      {manifest: says + `delivery.urgentWhen = "true"`, change: quiet, want: posted},
		"a mute holds even that": {manifest: says + `delivery.urgentWhen = "true"`, change: muted, want: held("pending/muted")},
		"an alert opens":         {manifest: alerts, want: posted},
		"an alert waits":         {manifest: alerts + `alert.for = "5m"`, want: outcome{Label: "silent/alertPending"}},
		"a muted alert":          {manifest: alerts, change: muted, want: outcome{Label: "silent/muted"}},
		"an open alert": {
			manifest: alerts, want: outcome{Label: "silent/alertOpen"},
			change: func(in *run.Inputs) {
				in.Past.Alerts = []store.Alert{{Job: "disk", State: store.AlertFiring, Since: noon().Add(-time.Hour), Post: 1}}
			},
		},
		"an alert for each item": {manifest: eachMount, want: outcome{Label: "posted", Posts: []string{"/ is full.", "/var is full."}}},
	}
}

func (e evaluation) begin(t *testing.T) *run.Run {
	snapshot := workspacetest.Snapshot(t, map[string]string{"disk": "sources.s = { kind = \"http\", url = \"https://example.com/\" }\n" + e.manifest})
	r := &run.Run{Snapshot: snapshot, Job: snapshot.Job("disk"), Inputs: run.Inputs{
		Record: store.WaitingRun("disk", record.BySchedule, noon()), Now: noon(),
		Looks: map[string]source.Look{"s": {At: noon(), Status: 200, Text: `{"used": 95, "mounts": ["/", "/tmp", "/var"]}`}},
	}}
	if e.change != nil {
		e.change(&r.Inputs)
	}
	return r
}

// evaluate gives the run no database.
func (e evaluation) evaluate(t *testing.T, r *run.Run) (got outcome, result run.Result) {
	result = run.Evaluate(t.Context(), r, run.Deps{
		Model: func(context.Context, llm.Request) (llm.Reply, error) {
			got.Calls++
			return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: e.reply}}, nil
		},
		Exec: func(context.Context) (proc.Output, error) {
			got.Calls++
			return proc.Output{Stdout: e.reply}, nil
		},
		Recall: func(context.Context, memory.Topic) (run.Recalled, error) { return run.Recalled{}, nil },
	})
	got.Label = result.AsDelivered().Label()
	for _, p := range result.Posts() {
		got.Posts = append(got.Posts, p.Text)
	}
	return got, result
}

func encode(t *testing.T, in run.Inputs) string {
	data, err := json.Marshal(in)
	assert.NoError(t, err)
	return string(data)
}

func TestTheStages(t *testing.T) {
	for name, e := range evaluations() {
		t.Run(name, func(t *testing.T) {
			r := e.begin(t)
			before := encode(t, r.Inputs)
			got, result := e.evaluate(t, r)
			assert.Equal(t, "the run that says "+result.Detail.String(), got, e.want)
			assert.Equal(t, "the inputs afterwards", encode(t, r.Inputs), before)
		})
	}
}

func TestStoredInputsGiveTheSameResultWithNoCall(t *testing.T) {
	for name, e := range evaluations() {
		t.Run(name, func(t *testing.T) {
			r := e.begin(t)
			want, first := e.evaluate(t, r)
			r.Trace, want.Calls = first.Trace, 0
			stored := encode(t, r.Inputs)
			assert.Lacks(t, stored, workspacetest.Secret)

			again := &run.Run{Snapshot: r.Snapshot, Job: r.Job}
			assert.NoError(t, json.Unmarshal([]byte(stored), &again.Inputs))
			got, second := e.evaluate(t, again)
			assert.Equal(t, "the run", got, want)
			assert.Equal(t, "its explanation", second.Detail.String(), first.Detail.String())
		})
	}
}
