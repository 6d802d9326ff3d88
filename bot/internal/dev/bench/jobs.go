package main

import (
	"context"
	"time"
)

// manyJobs shows how the real binary's costs grow with the number of jobs.
func (b *bench) manyJobs(ctx context.Context) (table, error) {
	t := labelled("Growth with jobs", "Jobs", "First start to connected, one run", "Restart to connected", "From saving one file to its taking effect",
		"Resident memory, after those reloads", "From one job's slot to its model call")
	for _, size := range sized(b, []int{100, 1000, 10_000}, []int{2}) {
		cells, err := b.among(ctx, size)
		if err != nil {
			return t, err
		}
		t.addColumn(cells...)
	}
	return t, nil
}

// among measures a workspace of so many jobs, of which one is edited and then run.
func (b *bench) among(ctx context.Context, jobs int) (cells []string, err error) {
	site, err := b.newSite(b.binaries[today], manifestsOf(jobs, watcher))
	if err != nil {
		return nil, err
	}
	defer site.close(&err)
	first, err := site.start(ctx)
	if err != nil {
		return nil, err
	}
	restarts, err := repeat(b.runs, func(int) (time.Duration, error) { return site.restart(ctx) })
	if err != nil {
		return nil, err
	}
	// What a start or a reload sets off in the background is no part of the next figure.
	calm := 300*time.Millisecond + time.Duration(jobs)*100*time.Microsecond
	reloads, err := repeat(b.runs, func(run int) (time.Duration, error) {
		if err := sleepUntil(ctx, time.Now().Add(calm)); err != nil {
			return 0, err
		}
		return site.save(ctx, jobPath("job0"), watcher(jobs+run))
	})
	if err != nil {
		return nil, err
	}
	memory := "only on Linux"
	if hasProc {
		f, err := site.footprint()
		if err != nil {
			return nil, err
		}
		memory = mebibytes(f.resident)
	}
	slot := wholeSecondAfter(2 * calm)
	calls := site.calls(b.runs)
	if _, err := site.save(ctx, jobPath("job0"), isolatedJob(slot, "1s")); err != nil {
		return nil, err
	}
	lateness, err := repeat(b.runs, func(run int) (time.Duration, error) {
		call, err := receive(ctx, calls)
		return call.At.Sub(slot.Add(time.Duration(run) * time.Second)), err
	})
	if err != nil {
		return nil, err
	}
	return []string{number(jobs), times{first}.String(), restarts.String(), reloads.String(), memory, lateness.String()}, nil
}

// save writes a file, and returns how long it took the scheduler to follow it.
func (s *site) save(ctx context.Context, path, text string) (time.Duration, error) {
	loaded := s.log.nextLoad()
	began := time.Now()
	if err := s.Write(path, text); err != nil {
		return 0, err
	}
	at, err := receive(ctx, loaded)
	return at.Sub(began), err
}

func repeat(runs int, measure func(run int) (time.Duration, error)) (samples times, err error) {
	samples = make(times, runs)
	for run := range samples {
		if samples[run], err = measure(run); err != nil {
			return nil, err
		}
	}
	return samples, nil
}
