package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/slack/slacktest"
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
	threads, _ := filepath.Glob(dir + "/task/*/schedstat") // the pattern is valid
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

// rest watches connected processes that have nothing to do, all at the same time.
func (b *bench) rest(ctx context.Context) (t table, err error) {
	t = besidePeers("At rest", "Vigil, just started", fmt.Sprintf("With %d jobs, after a chat turn", b.together))
	if !hasProc {
		t.add("Measured only on Linux", "", "", "", "", "")
		return t, nil
	}
	const kinds = 2
	sites := make([]*site, kinds*b.runs)
	for i := range sites {
		used := i%kinds == 1
		files := manifestsOf(1, watcher)
		if used {
			files = manifestsOf(b.together, watcher)
		}
		if sites[i], err = b.newSite(files); err != nil {
			return t, err
		}
		defer sites[i].close(&err)
		if _, err = sites[i].start(ctx); err == nil && used {
			_, err = sites[i].chat(ctx)
		}
		if err != nil {
			return t, err
		}
	}
	before, err := footprintsAfter(ctx, b.idle/6, sites)
	if err != nil {
		return t, err
	}
	after, err := footprintsAfter(ctx, b.idle, sites)
	if err != nil {
		return t, err
	}
	var resident, own, percent [kinds][]float64
	for i, f := range after {
		kind := i % kinds
		resident[kind], own[kind] = append(resident[kind], f.resident), append(own[kind], f.own)
		percent[kind] = append(percent[kind], 100*float64(f.cpu-before[i].cpu)/float64(b.idle))
	}
	t.add("Resident memory", mebibytes(resident[0]), mebibytes(resident[1]), "50 MiB, then 33", "878 MiB", "33 MiB")
	t.add("The part that is not mapped files", mebibytes(own[0]), mebibytes(own[1]), "", "", "")
	t.add("CPU, of one core", fmt.Sprintf("%.2f%%", median(percent[0])), fmt.Sprintf("%.2f%%", median(percent[1])), "1%, then 0.3%", "2.1%", "0.3%")
	return t, nil
}

func footprintsAfter(ctx context.Context, wait time.Duration, sites []*site) (all []footprint, err error) {
	if err := sleepUntil(ctx, time.Now().Add(wait)); err != nil {
		return nil, err
	}
	all = make([]footprint, len(sites))
	for i, s := range sites {
		if all[i], err = s.footprint(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// chat has the owner ask a question, waits for the answer, and returns how long it took the question to reach the model.
func (s *site) chat(ctx context.Context) (time.Duration, error) {
	s.Model.Script(converse)
	s.Model.Forget()
	posts, began := len(s.Slack.Posts()), time.Now()
	if _, err := s.Slack.Say(ctx, slacktest.Message{Text: question(posts)}); err != nil {
		return 0, err
	}
	if _, err := s.Slack.WaitPosts(ctx, posts+1); err != nil {
		return 0, err
	}
	for _, call := range s.Model.Calls() {
		if isChat(call) {
			return call.At.Sub(began), nil
		}
	}
	return 0, fmt.Errorf("a question reached no model\n%s", s.log)
}
