package jobs

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/vigil/vigil/jobs/internal/worker"
	"github.com/vigil/vigil/jobs/manifest"
)

// maxSlots is River's limit on the jobs that one client has in hand.
const maxSlots = 10_000

// Worker is a process that reads sources and runs commands for the jobs whose runsOn is its name.
type Worker struct {
	Name string `json:"name"`
	Host string `json:"host"`
	// Slots is how many reads and commands it carries out at once.
	Slots int `json:"slots"`
}

// Workers returns the workers that are running, by name. Missing has the names that
// enabled jobs need and no worker has, each with an error that says what to do.
func (e *Engine) Workers(ctx context.Context) (running []Worker, missing map[string]error, err error) {
	present, err := e.services.Workers.Workers(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range present {
		running = append(running, Worker{Name: p.Name, Host: p.Host, Slots: p.Slots})
	}
	missing = map[string]error{}
	for _, job := range e.Snapshot().Jobs {
		name := job.Spec.RunsOn
		if job.Spec.Enabled && job.NeedsWorker() && !slices.ContainsFunc(running, func(w Worker) bool { return w.Name == name }) {
			missing[name] = e.services.Workers.Absent(name)
		}
	}
	return running, missing, nil
}

// WorkOptions say how to be a worker.
type WorkOptions struct {
	Name  string
	Slots int
	// Hurry, once it ends, cuts short the wait for work in hand. It may be nil.
	Hurry context.Context
	// Behind, unless nil, is called when work comes for another version of a job than this copy has. It must not wait.
	Behind func()
}

// Work makes this process a worker until ctx ends, and then gives work in hand a while to finish.
// It never takes the leader lock. The engine must have been opened with Config.OwnFilesOnly.
func (e *Engine) Work(ctx context.Context, options WorkOptions) error {
	switch {
	case !e.config.OwnFilesOnly:
		return fmt.Errorf("the worker %s needs an engine that was opened with OwnFilesOnly", options.Name)
	case !manifest.IsWorkerName(options.Name):
		return fmt.Errorf(`%q is not a name for workers: use at most 48 lower-case letters and digits, in words joined by - or _, like "office"`, options.Name)
	case options.Slots < 1 || options.Slots > maxSlots:
		return fmt.Errorf("a worker cannot have %d slots: give it from 1 to %d", options.Slots, maxSlots)
	}
	if options.Hurry == nil {
		options.Hurry = context.WithoutCancel(ctx)
	}
	if options.Behind == nil {
		options.Behind = func() {}
	}
	host, _ := os.Hostname() // It is only shown.
	worker := worker.Worker{
		Presence: worker.Presence{Name: options.Name, Host: host, Slots: options.Slots},
		Snapshot: e.Snapshot, Web: e.services.Web, Browser: e.services.Browser, Log: e.log, Behind: options.Behind, Drain: drainTime,
	}
	return worker.Run(ctx, options.Hurry, e.databaseURL)
}
