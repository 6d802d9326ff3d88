package main

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

// wholeSecondAfter returns a slot that is at least so far ahead.
func wholeSecondAfter(wait time.Duration) time.Time {
	return time.Now().Add(wait + time.Second).Truncate(time.Second)
}

// due is a running program whose jobs have their first slot still ahead.
type due struct {
	*site
	slot  time.Time
	calls <-chan llmtest.Call
}

// startAhead starts a build with so many jobs, which share a first slot and an interval, and
// expects so many calls. If the start comes too close to the slot, it begins again with a
// later one, so that no part of a start is counted as lateness.
func (b *bench) startAhead(ctx context.Context, which build, jobs int, every string, calls int) (due, error) {
	calm := 200*time.Millisecond + time.Duration(jobs)*100*time.Microsecond
	for ahead := 3*calm + time.Duration(jobs)*400*time.Microsecond; ; ahead *= 2 {
		slot := wholeSecondAfter(ahead)
		files := manifestsOf(jobs, func(int) string { return isolatedJob(slot, every) })
		// The default budget would stop the largest crowd halfway.
		files[workspace.SettingsPath] = "budget.dailyTokens = 100_000_000\n"
		s, err := b.newSite(b.binaryOf(which), files)
		if err != nil {
			return due{}, err
		}
		d := due{site: s, slot: slot, calls: s.calls(calls)}
		_, err = s.start(ctx)
		if err == nil && time.Until(slot) >= calm {
			return d, nil
		}
		s.close(&err)
		if err != nil {
			return due{}, err
		}
	}
}

// slotTimes are the samples of the part slot. A process's first slot is kept apart from the later ones.
type slotTimes struct {
	first, later                 pair[times]
	bareFirst, bareLater, synced times
}

// slot times one job's way from its slot to its model call.
func (b *bench) slot(ctx context.Context) (table, error) {
	t := speedTable()
	var s slotTimes
	for _, which := range byTurns(b.runs) {
		if err := b.timeSlots(ctx, which, &s); err != nil {
			return t, err
		}
	}
	t.addTimes("From a slot to its model call", s.later, "1.0", s.bareLater)
	t.addTimes("The same, for a process's first call", s.first, "", s.bareFirst)
	t.add("One synced write to this disk", "", "", "", "", s.synced.String())
	return t, nil
}

// timeSlots times a job that runs every second in a new process. The baseline takes the half seconds.
func (b *bench) timeSlots(ctx context.Context, which build, s *slotTimes) (err error) {
	d, err := b.startAhead(ctx, which, 1, "1s", b.slots)
	if err != nil {
		return err
	}
	defer d.close(&err)
	bare := newBaseline()
	defer bare.close()
	for i := range b.slots {
		slot := d.slot.Add(time.Duration(i) * time.Second)
		call, err := receive(ctx, d.calls)
		if err != nil {
			return err
		}
		bareLate, err := bare.call(ctx, slot.Add(time.Second/2), call, 1)
		if err != nil {
			return err
		}
		synced, err := syncedWrite(d.Dir)
		if err != nil {
			return err
		}
		s.synced = append(s.synced, synced)
		if i == 0 {
			s.first[which] = append(s.first[which], call.At.Sub(slot))
			s.bareFirst = append(s.bareFirst, bareLate)
		} else {
			s.later[which] = append(s.later[which], call.At.Sub(slot))
			s.bareLater = append(s.bareLater, bareLate)
		}
	}
	return nil
}

// crowd times the last of many jobs that are due together.
func (b *bench) crowd(ctx context.Context) (table, error) {
	t := speedTable()
	var samples pair[times]
	var baseline times
	for _, which := range byTurns(b.runs) {
		late, call, err := b.timeLast(ctx, which, b.together)
		if err != nil {
			return t, err
		}
		samples[which] = append(samples[which], late)
		bare := newBaseline()
		bareLate, err := bare.call(ctx, time.Now().Add(50*time.Millisecond), call, b.together)
		bare.close()
		if err != nil {
			return t, err
		}
		baseline = append(baseline, bareLate)
	}
	t.addTimes(fmt.Sprintf("The last of %s jobs due together", number(b.together)), samples, "0.7", baseline)
	return t, nil
}

// surge is crowd with far more jobs, and at most three runs of each build.
func (b *bench) surge(ctx context.Context) (table, error) {
	t := speedTable()
	var samples pair[times]
	for _, which := range byTurns(min(b.runs, 3)) {
		late, _, err := b.timeLast(ctx, which, b.surgeSize)
		if err != nil {
			return t, err
		}
		samples[which] = append(samples[which], late)
	}
	t.addTimes(fmt.Sprintf("The last of %s, over at most three runs", number(b.surgeSize)), samples, "0.35", nil)
	return t, nil
}

// timeLast gives so many jobs the same slot in a new process. It returns how late the last call came, and a call.
func (b *bench) timeLast(ctx context.Context, which build, jobs int) (late time.Duration, call llmtest.Call, err error) {
	d, err := b.startAhead(ctx, which, jobs, "1d", jobs)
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
