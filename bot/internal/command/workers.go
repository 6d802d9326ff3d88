package command

import (
	"context"
	"maps"
	"slices"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
)

// workersInfo is the workers' part of `status`.
type workersInfo struct {
	Workers []jobs.Worker `json:"workers,omitempty"`
	// MissingWorkers are the names that jobs need, and no worker has.
	MissingWorkers []string `json:"missingWorkers,omitempty"`
}

// workers returns nothing where there are no workers, and no job needs any. Their machines' names are for owners alone.
func (c Caller) workers(ctx context.Context) (workersInfo, view.View, error) {
	running, missing, err := c.Workers(ctx)
	info := workersInfo{Workers: running, MissingWorkers: slices.Sorted(maps.Keys(missing))}
	var shown view.View
	for i, w := range running {
		detail := message.New("worker.slots", "count", w.Slots)
		if c.isOwner() {
			detail = message.List(message.Quote(w.Host), detail)
		} else {
			info.Workers[i].Host = ""
		}
		shown = append(shown, view.Entry{Tone: view.Good, Title: c.say(message.New("worker.title", "name", w.Name)), Lines: []string{c.say(detail)}})
	}
	for _, name := range info.MissingWorkers {
		shown = append(shown, view.Entry{Tone: view.Warning, Title: c.say(message.New("worker.title", "name", name)), Lines: []string{c.say(message.Of(missing[name]))}})
	}
	return info, shown, err
}
