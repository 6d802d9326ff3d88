package main

import (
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
