package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// footprint is what a process has taken of the machine.
type footprint struct {
	// resident is in bytes. own is the part that is not a mapped file, which is mostly the program.
	resident, own float64
	cpu           time.Duration
}

// hasProc says that footprints can be read.
const hasProc = runtime.GOOS == "linux"

func (s *site) footprint() (f footprint, err error) {
	dir := fmt.Sprint("/proc/", s.process.Process.Pid)
	status, err := os.ReadFile(dir + "/status")
	if err != nil {
		return f, err
	}
	for label, into := range map[string]*float64{"VmRSS:": &f.resident, "RssAnon:": &f.own} {
		_, after, _ := strings.Cut(string(status), label)
		if _, err := fmt.Sscan(after, into); err != nil {
			return f, fmt.Errorf("%s in %s/status: %w", label, dir, err)
		}
		*into *= 1024
	}
	// The process's own counters tick only 100 times a second. Go keeps its threads, so their sum loses nothing.
	threads, _ := filepath.Glob(dir + "/task/*/schedstat") // The pattern is valid.
	for _, path := range threads {
		var ran time.Duration
		text, err := os.ReadFile(path)
		if err == nil {
			_, err = fmt.Sscan(string(text), &ran)
		}
		if err != nil {
			return f, fmt.Errorf("%s: %w", path, err)
		}
		f.cpu += ran
	}
	return f, nil
}

// resting is a process that has nothing to do, with its footprint at the start of the watch.
type resting struct {
	*site
	build  build
	before footprint
}

// rest watches connected processes of both builds, all at the same time.
func (b *bench) rest(ctx context.Context) (t table, err error) {
	t = speedTable()
	if !hasProc {
		t.add("Idle CPU and memory are measured only on Linux", "", "", "", "", "")
		return t, nil
	}
	var processes []resting
	for _, build := range byTurns(b.runs) {
		var s *site
		s, err = b.newSite(b.binaryOf(build), manifestsOf(b.together, watcher))
		if err != nil {
			return t, err
		}
		defer s.close(&err)
		if _, err := s.start(ctx); err != nil {
			return t, err
		}
		if _, err := s.chat(ctx); err != nil {
			return t, err
		}
		processes = append(processes, resting{site: s, build: build})
	}

	// What the start and the chat set off in the background is no part of idling.
	if err := sleepUntil(ctx, time.Now().Add(min(b.idle, 10*time.Second))); err != nil {
		return t, err
	}
	began := time.Now()
	for i := range processes {
		processes[i].before, err = processes[i].footprint()
		if err != nil {
			return t, err
		}
	}
	if err := sleepUntil(ctx, began.Add(b.idle)); err != nil {
		return t, err
	}
	watched := time.Since(began)
	var cpu, resident, own pair[[]float64]
	for _, p := range processes {
		after, err := p.footprint()
		if err != nil {
			return t, err
		}
		cpu[p.build] = append(cpu[p.build], float64(after.cpu-p.before.cpu)/float64(watched))
		resident[p.build] = append(resident[p.build], after.resident)
		own[p.build] = append(own[p.build], after.own)
	}
	t.addAmounts(fmt.Sprintf("Idle CPU with %d jobs, of one core", b.together), cpu, percent, "0.3")
	t.addAmounts("Idle memory, resident", resident, mebibytes, "1.15")
	t.addAmounts("The part that is not mapped files", own, mebibytes, "")
	return t, nil
}
