package runner

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestWhenAFailedRunIsTriedAgain(t *testing.T) {
	const never, slot, event = 0, record.BySchedule, record.ByWebhook
	snapshot := workspacetest.Snapshot(t, map[string]string{"job": `schedule.cron = "0 * * * *"
payload = { kind = "message", text = "Hello." }`})
	db := storetest.Open(t)
	now := time.Date(2027, 1, 5, 12, 30, 0, 0, time.UTC)
	passing, lasting := fault.Error{Retryable: true}, fault.Error{}
	for name, c := range map[string]struct {
		trigger       record.Trigger
		failure       fault.Error
		reason        record.Reason
		retries       int
		age           time.Duration
		effects, paid bool

		wait time.Duration
		told bool
	}{
		"a first retry":                   {trigger: slot, failure: passing, wait: 3 * time.Second},
		"the fifth":                       {trigger: slot, failure: passing, retries: 4, wait: 243 * time.Second},
		"no sixth for a slot":             {trigger: slot, failure: passing, retries: 5, wait: never},
		"a slot's lasting fault":          {trigger: slot, failure: lasting, wait: never},
		"the wait that is asked for":      {trigger: slot, failure: fault.Error{Retryable: true, RetryAfter: time.Minute}, wait: time.Minute},
		"not past the next slot":          {trigger: slot, failure: fault.Error{Retryable: true, RetryAfter: time.Hour}, wait: never},
		"not while a person waits":        {trigger: record.ByHand, failure: passing, wait: never},
		"not after an effect":             {trigger: event, failure: passing, effects: true, wait: never},
		"an event's quick retry":          {trigger: event, failure: passing, wait: 3 * time.Second},
		"an event's lasting fault":        {trigger: event, failure: lasting, wait: 3 * time.Second, told: true},
		"an event's longest wait":         {trigger: event, failure: passing, retries: 50, wait: 15 * time.Minute, told: true},
		"an event's last try":             {trigger: event, failure: passing, retries: 50, age: 24*time.Hour - time.Minute, wait: time.Minute, told: true},
		"an event that is given up":       {trigger: event, failure: passing, retries: 50, age: 24 * time.Hour, wait: never, told: true},
		"an event that cannot be read":    {trigger: event, failure: lasting, reason: record.Condition, wait: never},
		"a wrong answer that is paid for": {trigger: event, failure: lasting, paid: true, wait: never},
	} {
		r := &run.Run{Snapshot: snapshot, Job: snapshot.Job("job"), Inputs: run.Inputs{Record: store.WaitingRun("job", c.trigger, now.Add(-c.age))}}
		r.Record.Retries, r.Record.Effects = c.retries, c.effects
		result := run.Result{Verdict: record.Verdict{Outcome: record.Failed, Reason: c.reason}, Err: &c.failure}
		want := retry{lasting: c.told}
		if c.wait != never {
			want.at = now.Add(c.wait)
		}
		assert.NoError(t, db.Read(t.Context(), func(db *store.Reader) { assert.Equal(t, name, retryOf(db, r, result, c.paid, now), want) }))
	}
}
