package main

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

// crowd times the last of many jobs that are due together.
func (b *bench) crowd(ctx context.Context) (table, error) {
	t := b.speedTable()
	jobs := sized(b, 100, 3)
	var samples pair[times]
	var baseline times
	for _, which := range b.byTurns(b.runs) {
		late, call, err := b.timeLast(ctx, which, jobs)
		if err != nil {
			return t.table, err
		}
		samples[which] = append(samples[which], late)
		bare := newBaseline()
		bareLate, err := bare.call(ctx, time.Now().Add(50*time.Millisecond), call, jobs)
		bare.close()
		if err != nil {
			return t.table, err
		}
		baseline = append(baseline, bareLate)
	}
	t.addTimes(fmt.Sprintf("The last of %s jobs due together", number(jobs)), samples, baseline)
	return t.table, nil
}

// surge is crowd with far more jobs, and at most three runs of each build.
func (b *bench) surge(ctx context.Context) (table, error) {
	t := b.speedTable()
	jobs := sized(b, 10_000, 4)
	var samples pair[times]
	for _, which := range b.byTurns(min(b.runs, 3)) {
		late, _, err := b.timeLast(ctx, which, jobs)
		if err != nil {
			return t.table, err
		}
		samples[which] = append(samples[which], late)
	}
	t.addTimes(fmt.Sprintf("The last of %s, over at most three runs", number(jobs)), samples, nil)
	return t.table, nil
}

// timeLast gives so many jobs the same slot in a new process. It returns how late the last call came, and a call.
func (b *bench) timeLast(ctx context.Context, which build, jobs int, settings ...string) (late time.Duration, call llmtest.Call, err error) {
	d, err := b.startAhead(ctx, which, jobs, "1d", jobs, settings...)
	if err != nil {
		return 0, call, err
	}
	defer d.close(&err)
	for range jobs {
		call, err = receive(ctx, d.calls)
		if err != nil {
			return 0, call, fmt.Errorf("waiting for %d calls: %w\n%s", jobs, err, d.log)
		}
		late = max(late, call.At.Sub(d.slot))
	}
	return late, call, nil
}
