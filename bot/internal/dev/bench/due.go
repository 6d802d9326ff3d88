package main

import (
	"context"
	"strings"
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
// later one, so that no part of a start is counted as lateness. settings are more lines for that file.
func (b *bench) startAhead(ctx context.Context, which build, jobs int, every string, calls int, settings ...string) (due, error) {
	calm := 200*time.Millisecond + time.Duration(jobs)*100*time.Microsecond
	for ahead := 3*calm + time.Duration(jobs)*400*time.Microsecond; ; ahead *= 2 {
		slot := wholeSecondAfter(ahead)
		files := manifestsOf(jobs, func(int) string { return isolatedJob(slot, every) })
		// The default budget would stop the largest crowd halfway.
		files[workspace.SettingsPath] = "budget.dailyTokens = 100_000_000\n" + strings.Join(settings, "\n")
		s, err := b.newSite(b.binaries[which], files)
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
