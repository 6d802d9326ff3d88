// Package limit bounds how much of one kind of work goes on at once, and wakes those who wait.
package limit

import (
	"context"
	"slices"
	"sync"
)

// Group has a separate bound for each key, such as a host or a provider, so that
// a slow one holds up only its own work. Those who wait go in the order in which
// they came. The zero Group is ready, and keeps nothing of a key that is idle.
type Group struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	// most is the latest bound that was asked for, since a setting may change.
	most, inside int
	waiting      []chan struct{}
}

// Enter waits until fewer than most hold the key, or until ctx ends. Call leave once, when the work is done.
func (g *Group) Enter(ctx context.Context, key string, most int) (leave func(), err error) {
	admitted := make(chan struct{})
	g.change(key, func(l *line) {
		l.most = most
		l.waiting = append(l.waiting, admitted)
	})
	leave = func() { g.change(key, func(l *line) { l.inside-- }) }
	select {
	case <-admitted:
		return leave, nil
	case <-ctx.Done():
	}
	g.change(key, func(l *line) {
		if at := slices.Index(l.waiting, admitted); at >= 0 {
			l.waiting = slices.Delete(l.waiting, at, at+1)
		} else {
			l.inside-- // It was admitted just as ctx ended.
		}
	})
	return nil, ctx.Err()
}

// change alters a key's line, and then admits as many as there is room for.
func (g *Group) change(key string, alter func(*line)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines == nil {
		g.lines = map[string]*line{}
	}
	l := g.lines[key]
	if l == nil {
		l = &line{}
		g.lines[key] = l
	}
	alter(l)
	for l.inside < l.most && len(l.waiting) > 0 {
		close(l.waiting[0])
		l.waiting = l.waiting[1:]
		l.inside++
	}
	if l.inside == 0 && len(l.waiting) == 0 {
		delete(g.lines, key)
	}
}
