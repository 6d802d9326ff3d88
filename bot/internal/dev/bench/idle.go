package main

import (
	"context"
	"fmt"
	"time"
)

// resting is a process that has nothing to do, with its footprint at the start of the watch.
type resting struct {
	*site
	build  build
	before footprint
}

// idle watches connected processes of each build, all at the same time.
func (b *bench) idle(ctx context.Context) (_ table, err error) {
	t := b.speedTable()
	if !hasProc {
		t.addRow("Idle CPU and memory are measured only on Linux", pair[string]{}, "", "")
		return t.table, nil
	}
	jobs, watch := sized(b, 100, 3), sized(b, 40*time.Second, 60*time.Millisecond)
	var processes []resting
	for _, build := range b.byTurns(b.runs) {
		var s *site
		s, err = b.newSite(b.binaries[build], manifestsOf(jobs, watcher))
		if err != nil {
			return t.table, err
		}
		defer s.close(&err)
		if _, err := s.start(ctx); err != nil {
			return t.table, err
		}
		if _, err := s.chat(ctx); err != nil {
			return t.table, err
		}
		processes = append(processes, resting{site: s, build: build})
	}

	// What the start and the chat set off in the background is no part of idling.
	if err := sleepUntil(ctx, time.Now().Add(min(watch, 10*time.Second))); err != nil {
		return t.table, err
	}
	began := time.Now()
	for i := range processes {
		processes[i].before, err = processes[i].footprint()
		if err != nil {
			return t.table, err
		}
	}
	if err := sleepUntil(ctx, began.Add(watch)); err != nil {
		return t.table, err
	}
	watched := time.Since(began)
	var cpu, resident, own pair[[]float64]
	for _, p := range processes {
		after, err := p.footprint()
		if err != nil {
			return t.table, err
		}
		cpu[p.build] = append(cpu[p.build], float64(after.cpu-p.before.cpu)/float64(watched))
		resident[p.build] = append(resident[p.build], after.resident)
		own[p.build] = append(own[p.build], after.own)
	}
	t.addAmounts(fmt.Sprintf("Idle CPU with %d jobs, of one core", jobs), cpu, percent)
	t.addAmounts("Idle memory, resident", resident, mebibytes)
	t.addAmounts("The part that is not mapped files", own, mebibytes)
	return t.table, nil
}
