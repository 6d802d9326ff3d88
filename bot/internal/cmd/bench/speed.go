package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

// slotsARun is how many slots one process is timed on. The first is shown apart.
const slotsARun = 4

// speed times the real binary, with a baseline beside each run.
func (b *bench) speed(ctx context.Context) (t table, err error) {
	var s speeds
	for range b.runs {
		if err := errors.Join(s.timeSlots(ctx, b), s.timeCrowd(ctx, b)); err != nil {
			return t, err
		}
	}
	if err := s.timeRestarts(ctx, b); err != nil {
		return t, err
	}
	t = besidePeers("Speed", "Vigil", "Baseline")
	t.add("From a slot to its model call", s.slot.String(), s.bareSlot.String(), "15 ms, then 6", "222 ms", "6 ms")
	t.add("The same, for a process's first call", s.firstSlot.String(), s.bareFirstSlot.String(), "", "", "")
	t.add(fmt.Sprintf("The last of %d jobs due together", b.together), s.crowd.String(), s.bareCrowd.String(), "600 ms", "182 s", "3.0 s")
	t.add(fmt.Sprintf("Restart to connected, with %d jobs", b.together), s.restart.String(), "", "150 ms", "11 s", "0.1 s")
	t.add("One synced write to this disk", "", s.sync.String(), "", "", "")
	return t, nil
}

type speeds struct {
	slot, firstSlot, crowd, restart          times
	bareSlot, bareFirstSlot, bareCrowd, sync times
}

// wholeSecondAfter returns a slot that is at least so far ahead.
func wholeSecondAfter(wait time.Duration) time.Time {
	return time.Now().Add(wait + time.Second).Truncate(time.Second)
}

// timeSlots times a job that runs every second. The baseline takes the half seconds.
func (s *speeds) timeSlots(ctx context.Context, b *bench) (err error) {
	slot := wholeSecondAfter(time.Second)
	site, err := b.newSite(map[string]string{jobPath("probe"): isolatedJob(slot, "1s")})
	if err != nil {
		return err
	}
	defer site.close(&err)
	bare := newBaseline()
	defer bare.close()
	calls := site.calls(slotsARun)
	if _, err := site.start(ctx); err != nil {
		return err
	}
	for i := range slotsARun {
		call, err := receive(ctx, calls)
		if err != nil {
			return err
		}
		bareLate, err := bare.call(ctx, slot.Add(time.Second/2), call, 1)
		if err != nil {
			return err
		}
		synced, err := syncedWrite(site.Dir)
		if err != nil {
			return err
		}
		if late := call.At.Sub(slot); i == 0 {
			s.firstSlot, s.bareFirstSlot = append(s.firstSlot, late), append(s.bareFirstSlot, bareLate)
		} else {
			s.slot, s.bareSlot = append(s.slot, late), append(s.bareSlot, bareLate)
		}
		s.sync, slot = append(s.sync, synced), slot.Add(time.Second)
	}
	return nil
}

func (s *speeds) timeCrowd(ctx context.Context, b *bench) error {
	late, call, err := b.crowd(ctx, b.together)
	if err != nil {
		return err
	}
	bare := newBaseline()
	defer bare.close()
	bareLate, err := bare.call(ctx, time.Now().Add(100*time.Millisecond), call, b.together)
	s.crowd, s.bareCrowd = append(s.crowd, late), append(s.bareCrowd, bareLate)
	return err
}

// crowd gives so many jobs the same slot in a new process, and returns the last call, and how late it came.
func (b *bench) crowd(ctx context.Context, jobs int) (late time.Duration, last llmtest.Call, err error) {
	slot := wholeSecondAfter(time.Second + time.Duration(jobs)*time.Millisecond)
	site, err := b.newSite(manifestsOf(jobs, func(int) string { return isolatedJob(slot, "1d") }))
	if err != nil {
		return 0, last, err
	}
	defer site.close(&err)
	// The default budget would stop the largest crowd halfway.
	if err := site.Write(workspace.SettingsPath, site.Settings()+"budget.dailyTokens = 100_000_000\n"); err != nil {
		return 0, last, err
	}
	calls := site.calls(jobs)
	if _, err := site.start(ctx); err != nil {
		return 0, last, err
	}
	for range jobs {
		if last, err = receive(ctx, calls); err != nil {
			return 0, last, fmt.Errorf("waiting for %d calls: %w\n%s", jobs, err, site.log)
		}
		late = max(late, last.At.Sub(slot))
	}
	return late, last, nil
}

func (s *speeds) timeRestarts(ctx context.Context, b *bench) (err error) {
	site, err := b.newSite(manifestsOf(b.together, watcher))
	if err != nil {
		return err
	}
	defer site.close(&err)
	if _, err := site.start(ctx); err != nil {
		return err
	}
	for range b.runs {
		took, err := site.restart(ctx)
		if err != nil {
			return err
		}
		s.restart = append(s.restart, took)
	}
	return nil
}
